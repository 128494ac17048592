/** What became of each loop nest: the optimiser's one output besides code. */
import { debugPosition, type IRFunction, type MDNode } from "../ir/index.ts";
import type { Optimised } from "../optimise/optimise.ts";
import type { Scop } from "../scop/model.ts";
import type { Reason } from "../scop/reasons.ts";
import type { SourceLocation } from "../support/located-error.ts";
import type { Remark } from "../support/remark.ts";
import { summarise } from "./summary.ts";

const LEFT_ALONE = {
  "already-good": "it is already good: no other order of its loops promises much",
  "too-small": "it is too small to pay",
  "over-budget": "it took more analysis than the budget allows",
  "needs-heap": "it would need scratch memory, and this code may not call malloc",
} as const;

export type Result =
  | { readonly kind: "optimised"; readonly scop: Scop; readonly optimised: Optimised }
  | { readonly kind: keyof typeof LEFT_ALONE; readonly scop: Scop }
  | { readonly kind: "rejected"; readonly reason: Reason };

export interface Outcome {
  /** The canonicalised copy that the nest was found in. It is only valid while the observer runs. */
  readonly function: IRFunction;
  /** The `DILocation` of each outermost loop that the outcome covers. */
  readonly loops: readonly (MDNode | null)[];
  readonly result: Result;
}

export function sourceLocation(node: MDNode | null): SourceLocation | undefined {
  return debugPosition(node) ?? undefined;
}

export function remarkOf({ function: { name }, loops, result }: Outcome): Remark {
  const location = sourceLocation(loops[0] ?? null);
  if (result.kind === "optimised")
    return { kind: "passed", function: name, location, message: `loop nest optimised: ${summarise(result.optimised)}` };
  if (result.kind !== "rejected")
    return {
      kind: "missed",
      function: name,
      location,
      message: `loop nest left as written: ${LEFT_ALONE[result.kind]}`,
    };
  const { message, advice, instruction } = result.reason;
  return {
    kind: "missed",
    function: name,
    location: sourceLocation(instruction.debugLoc) ?? location,
    message: `loop nest not optimised: ${message}${advice ? `; ${advice}` : ""}`,
  };
}
