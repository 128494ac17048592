/** Why a call stays in a loop. What can be done about it depends on what is called. */
import { mayWrite } from "../analysis/index.ts";
import { type CallLike, type IRFunction, isCallLike } from "../ir/index.ts";
import type { Reason } from "../scop/reasons.ts";
import { preorder } from "../support/graph/traversal.ts";
import { errnoEffect, isHint } from "../target/library-calls.ts";
import { isLibraryCode, sourceName } from "./sites.ts";

export const CALL_ADVICE = {
  define: "if its source is yours, define it in this file or in a header, so that it can be inlined",
  name: "if it is always the same function, call that by its name",
  inline: "drop its noinline or optnone attribute",
  fix: "if no other definition is meant to replace it, make it static",
};

const SYSTEM_HEADER = /\/usr\/(.*\/)?include\//;
/** The most functions that are searched for the call that is really at fault. */
const MOST_SEARCHED = 200;

const spelt = (callee: IRFunction): string => sourceName(callee).replace(/<.*>::/, "::");

/** Clang describes the declaration of each function that is called, unless it is one of the C library's built-ins. */
function isDeclaredByUser({ subprogram }: IRFunction): boolean {
  const file = subprogram?.nodeField("file")?.stringField("filename");
  return typeof file === "string" && !SYSTEM_HEADER.test(file);
}

function callsIn(fn: IRFunction): CallLike[] {
  const isHarmless = (call: CallLike): boolean =>
    call.hasAttribute("noreturn") ||
    !mayWrite(call) ||
    (call.opcode === "call" && (call.intrinsic !== null || isHint(call) || errnoEffect(call) !== undefined));
  return fn.isDeclaration ? [] : fn.instructions.filter(isCallLike).filter((call) => !isHarmless(call));
}

/** The nearest call, in `callee` or below it, of code that is not in this file. */
function unknownCallUnder(callee: IRFunction): CallLike | undefined {
  let searched = 0;
  const below = (fn: IRFunction): IRFunction[] =>
    searched++ < MOST_SEARCHED ? callsIn(fn).flatMap(({ calledFunction }) => calledFunction ?? []) : [];
  const calls = preorder([callee], below).slice(0, MOST_SEARCHED).flatMap(callsIn);
  return calls.find(({ calledFunction }) => calledFunction?.isDeclaration !== false);
}

function targetOf({ calledFunction, callee }: CallLike): string {
  return calledFunction ? spelt(calledFunction) : callee.kind === "asm" ? "inline assembly" : "a function pointer";
}

/** The parts of the reason's general wording that can be bettered. */
export function aboutCall(
  { kind, message }: Reason,
  call: CallLike,
  isC: boolean,
): { message?: string; advice?: string } {
  const callee = call.calledFunction;
  const general = { message: callee ? message.replace(callee.name, () => spelt(callee)) : message };
  if ((kind !== "call" && kind !== "may-throw") || !isC || call.callee.kind === "asm") return general;
  if (callee === null) return { advice: CALL_ADVICE.name };
  if (isLibraryCode(callee)) return general;
  if (callee.isDeclaration) return isDeclaredByUser(callee) ? { ...general, advice: CALL_ADVICE.define } : general;
  const because = (clause: string): string => `the loop calls ${spelt(callee)}, which ${clause}`;
  const unknown = unknownCallUnder(callee);
  if (unknown !== undefined) return { message: because(`in turn calls ${targetOf(unknown)}`) };
  if (callee.attributes.has("noinline")) return { message: because("may not be inlined"), advice: CALL_ADVICE.inline };
  if (callee.isInterposable) return { message: because("the linker may replace"), advice: CALL_ADVICE.fix };
  return { message: because("is too large or too irregular to be inlined") };
}
