/**
 * LLVM's syntax for pipelines: `inline,function(sroa,loop(licm)),print<loops>`.
 *
 * A pass knows its unit and the manager makes the batches, so the parentheses are checked and may be left out.
 */
import { InputError, LocatedError } from "../support/located-error.ts";
import { didYouMean } from "../support/suggest.ts";
import { checkDeclaration } from "./declarations.ts";
import { PassError } from "./errors.ts";
import type { Step } from "./plan.ts";
import { ELEMENT_PATTERN, type PassRegistry } from "./registry.ts";
import type { AnyPass, Unit } from "./types.ts";
import { verifyFunctionPass } from "./verify-passes.ts";

/** LLVM's other words for batches that we do not tell apart. */
const UNIT_ALIASES = new Map([
  ["cgscc", "module"],
  ["devirt", "module"],
  ["loop-mssa", "loop"],
]);

const ELEMENT = new RegExp(String.raw`\s*(${ELEMENT_PATTERN})\s*(\()?`, "y");

function holds(outer: Unit<unknown>, inner: Unit<unknown>): boolean {
  return outer === inner || outer.level === "module" || (outer.level === "function" && inner.level === "inner");
}

/** The passes that `text` names, in order. An error points into the text. */
export function parsePipeline(text: string, registry: PassRegistry): AnyPass[] {
  const passes: AnyPass[] = [];
  const open: Unit<unknown>[] = [];
  let offset = 0;
  const fail = (reason: string): LocatedError =>
    new LocatedError(reason, { file: "-passes", line: 1, column: offset + 1, lineText: text.replace(/\s/g, " ") });
  const accept = (sign: string): boolean => {
    while (/\s/.test(text[offset] ?? "")) offset++;
    if (text[offset] !== sign) return false;
    offset++;
    return true;
  };
  const checkNesting = (name: string, unit: Unit<unknown>): void => {
    const outer = open.at(-1);
    if (outer && !holds(outer, unit))
      throw fail(`'${name}' works on a ${unit.name}, so it cannot stand in ${outer.name}(...)`);
  };

  if (text.trim() === "") return passes;
  for (;;) {
    ELEMENT.lastIndex = offset;
    const [element, name, opensBatch] = ELEMENT.exec(text) ?? [];
    if (element === undefined || name === undefined) throw fail("expected the name of a pass");
    if (opensBatch) {
      const word = name.replace(/<.*/s, "");
      const unit = registry.units.get(UNIT_ALIASES.get(word) ?? word);
      if (unit === undefined) throw fail(`unknown unit '${word}'${didYouMean(word, registry.units.keys())}`);
      checkNesting(name, unit);
      open.push(unit);
      offset += element.length;
      if (text[offset] !== ")") continue;
    } else {
      for (const pass of lookUp(name, registry, fail)) {
        checkDeclaration("pass", pass);
        const fitting = pass.name === "verify" && open.at(-1)?.level === "function" ? verifyFunctionPass : pass;
        checkNesting(fitting.name, fitting.unit);
        passes.push(fitting);
      }
      offset += element.length;
    }
    while (open.length > 0 && accept(")")) open.pop();
    if (accept(",")) continue;
    if (open.length > 0) throw fail("expected ',' or ')'");
    if (offset < text.length) throw fail("expected ','");
    return passes;
  }
}

function lookUp(name: string, registry: PassRegistry, fail: (reason: string) => Error): readonly AnyPass[] {
  try {
    return registry.lookUp(name);
  } catch (error) {
    throw error instanceof InputError || error instanceof PassError ? fail(error.message) : error;
  }
}

/** The text that `parsePipeline` turns back into the passes of these steps. */
export function printPipeline(steps: readonly Step[]): string {
  const print = (step: Step): string[] => {
    if (step.kind === "analysis") return [];
    return [step.kind === "pass" ? step.pass.name : `${step.unit.name}(${printPipeline(step.steps)})`];
  };
  return steps.flatMap(print).join(",");
}
