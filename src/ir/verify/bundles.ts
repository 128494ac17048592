/** The operand bundles that LLVM interprets. Any other may hold anything. */
import { attributeRule } from "../attribute-table.ts";
import { type CallLike, isCallLike, isOpcode } from "../instruction-types.ts";
import { i32, i64, tokenType, voidType } from "../types.ts";
import type { Value } from "../value.ts";
import { fail } from "./fault.ts";

type Rule = readonly [holds: string, count: number | null, test: (operands: Value[], call: CallLike) => boolean];

const isInt32 = (value: Value): boolean => value.kind === "int" && value.type === i32;
const ANYTHING: Rule = ["anything", null, () => true];

/** A call may have each of these once. */
const RULES: ReadonlyMap<string, Rule> = new Map<string, Rule>([
  ["deopt", ANYTHING],
  ["gc-transition", ANYTHING],
  ["gc-live", ANYTHING],
  ["cfguardtarget", ["one operand", 1, () => true]],
  ["funclet", ["one catchpad or cleanuppad", 1, ([pad]) => isOpcode(pad, "catchpad") || isOpcode(pad, "cleanuppad")]],
  ["kcfi", ["one i32 constant", 1, ([hash]) => isInt32(hash)]],
  ["convergencectrl", ["one token", 1, ([token]) => token.type === tokenType]],
  [
    "preallocated",
    ["the token of its setup", 1, ([token]) => isCallLike(token) && token.intrinsic === "call.preallocated.setup"],
  ],
  [
    "ptrauth",
    [
      "an i32 constant and an i64, in an indirect call",
      2,
      ([key, discriminator], call) => isInt32(key) && discriminator.type === i64 && call.callee.kind !== "function",
    ],
  ],
  [
    "clang.arc.attachedcall",
    [
      "one function, in a call that returns a pointer",
      1,
      ([fn], call) =>
        fn.kind === "function" &&
        (call.type.kind === "ptr" || (call.type === voidType && call.hasAttribute("noreturn"))),
    ],
  ],
]);

function checkAssumption(call: CallLike, tag: string, operands: readonly Value[]): void {
  if (tag === "ignore") return;
  if (tag !== "separate_storage" && attributeRule(tag) === null)
    fail(call, `"${tag}" is not an attribute, so it cannot be assumed`);
  const isPair = tag === "align" || tag === "separate_storage" || tag === "dereferenceable";
  if (operands.length > (tag === "align" ? 3 : 2) || (isPair && operands.length < 2))
    fail(call, `the assumption "${tag}" has the wrong number of operands`);
  const kindAt = (index: number): string => (index === 0 || tag === "separate_storage" ? "ptr" : "int");
  if (isPair && operands.some(({ type }, index) => type.kind !== kindAt(index)))
    fail(call, `the assumption "${tag}" has operands of the wrong type`);
}

export function checkBundles(call: CallLike): void {
  const seen = new Set<string>();
  for (const { tag, operands } of call.bundles) {
    if (call.intrinsic === "assume") checkAssumption(call, tag, operands);
    const rule = RULES.get(tag);
    if (rule === undefined) continue;
    if (seen.size === seen.add(tag).size) fail(call, "an operand bundle of this call may be given only once");
    const [holds, count, test] = rule;
    if ((count ?? operands.length) !== operands.length || !test(operands, call))
      fail(call, `a "${tag}" bundle holds ${holds}`);
  }
}
