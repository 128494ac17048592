/** What became of each loop nest: the optimiser's one output besides code. */
import { pragmasOf } from "../analysis/index.ts";
import { type DebugPosition, type IRFunction, isCallLike } from "../ir/index.ts";
import type { Optimised } from "../optimise/optimise.ts";
import type { Scop } from "../scop/model.ts";
import { adviceFor, type Reason } from "../scop/reasons.ts";
import type { Remark } from "../support/remark.ts";
import { Vocabulary } from "./c/vocabulary.ts";
import { aboutCall } from "./calls.ts";
import { type LoopSite, languageOf, ownerName, userPosition } from "./sites.ts";
import { summarise } from "./summary.ts";

interface Wording {
  readonly message: string;
  readonly advice?: string | undefined;
}

interface LeftAloneWording extends Wording {
  /** In place of `advice`, for C and C++. */
  readonly adviceForC?: string;
}

const LEFT_ALONE = {
  "already-good": { message: "it is already good: no other order of its loops promises much" },
  "too-small": { message: "it is too small to pay" },
  unmet: { message: "its sizes are not as the optimised code would need, so the loops inside it are taken alone" },
  "over-budget": {
    message: "it took more analysis than the budget allows",
    adviceForC: "raise -lw-budget",
  },
  "needs-heap": {
    message: "it would need scratch memory, which code for bare metal or WebAssembly does not get",
    adviceForC: "if it runs under an operating system, build it without -ffreestanding or -fno-builtin",
  },
  "needs-stack": { message: "its new loops would take more than 4 KiB of stack" },
  "single-loop": { message: "it is a single loop, which is left to LLVM's vectoriser" },
  unpromising: {
    message: "at a quick look it searches or calls unknown code, so it was not analysed",
    adviceForC: "-lw-process-unprofitable analyses every loop",
  },
  dissolved: { message: "no loop is left of it once the function is simplified" },
  "opted-out": { message: "its function is left out by -lw-only or -lw-skip" },
  optnone: {
    message: "its function is marked optnone, or was built at -O0",
    adviceForC: "build it at -O2 or above, without that attribute",
  },
  "for-size": {
    message: "its function is optimised for size",
    adviceForC: "build it at -O2 or above, and do not mark it cold",
  },
  "low-level": { message: "the file is not built at -O2 or above", advice: "build it at -O2 or -O3" },
  "label-address": {
    message: "its function takes the address of a label",
    advice: "move the nest to a function of its own",
  },
  cold: { message: "the tuning record says that it takes next to no time" },
  lost: { message: "the tuning record says that its new loops were no faster" },
  failed: { message: "Loopwright failed on its function, which is a bug" },
} satisfies Record<string, LeftAloneWording>;

export type LeftAlone = keyof typeof LEFT_ALONE;

export type Result =
  | { readonly kind: "optimised"; readonly scop: Scop; readonly optimised: Optimised }
  | { readonly kind: LeftAlone; readonly scop?: Scop }
  | {
      readonly kind: "rejected";
      readonly reason: Reason;
      /** What would stop it once `reason` is gone. */
      readonly further: readonly Reason[];
      /** It could run as an irregular loop in spite of that, but would not pay. */
      readonly isTooDear?: boolean;
    };

export interface Outcome {
  /** The function, or the canonicalised copy, that the nest was found in. It is only valid while the observer runs. */
  readonly function: IRFunction;
  /** The outermost loops that the outcome covers: neighbours are optimised together. */
  readonly loops: readonly LoopSite[];
  readonly result: Result;
}

export interface Verdict extends Wording {
  /** The code at fault. */
  readonly cause?: DebugPosition | undefined;
}

/** In words, for the loop `at` of an outcome. */
export function verdictOf({ result, function: fn }: Outcome, at: number): Verdict {
  if (result.kind !== "optimised") return whyNot(result, fn);
  const { optimised, scop } = result;
  const nest = scop.extent.loops[at];
  const { likelySize } = pragmasOf(nest);
  const summary = summarise(optimised, nest, (array) => new Vocabulary(scop).arrayName(array));
  const sized = likelySize === 1 ? "strides" : (likelySize ?? 0) <= 4 ? "pixels or tiles" : "tiles or groups";
  return { message: likelySize === undefined ? summary : `for ${sized} of ${likelySize}, ${summary}` };
}

const TOO_DEAR = "and running its iterations side by side in lanes would gain too little";

export function whyNot(result: Exclude<Result, { kind: "optimised" }>, fn: IRFunction): Verdict {
  if (result.kind === "rejected") {
    const obstacle = obstacleOf(result.reason);
    return result.isTooDear ? { ...obstacle, message: `${obstacle.message}, ${TOO_DEAR}` } : obstacle;
  }
  const { message, advice, adviceForC = advice }: LeftAloneWording = LEFT_ALONE[result.kind];
  return { message, advice: languageOf(fn) === "C" ? adviceForC : advice };
}

export function obstacleOf(reason: Reason): Verdict {
  const { kind, message, instruction } = reason;
  const isC = languageOf(instruction.fn) === "C";
  const general = { message, advice: adviceFor(kind, isC), cause: userPosition(instruction.debugLoc) };
  return isCallLike(instruction) ? { ...general, ...aboutCall(reason, instruction, isC) } : general;
}

export function remarkOf(outcome: Outcome, at = 0): Remark {
  const { function: fn, result, loops } = outcome;
  const verdict = verdictOf(outcome, at);
  return {
    kind: result.kind === "optimised" ? "passed" : "missed",
    name: codeOf(result),
    function: fn.name,
    location: verdict.cause ?? loops[at].start,
    message: remarkText(result, verdict, ownerName(fn)),
  };
}

export function remarkText({ kind }: Result, { message, advice }: Verdict, functionName?: string): string {
  const fate = kind === "optimised" ? "optimised" : kind === "rejected" ? "not optimised" : "left as written";
  return `loop nest ${fate}${functionName ? ` in ${functionName}` : ""}: ${message}${advice ? `; ${advice}` : ""}`;
}

export function statusOf({ kind }: Result): "optimised" | "left-alone" | "refused" {
  return kind === "optimised" ? kind : kind === "rejected" ? "refused" : "left-alone";
}

/** A fixed word for tools. */
export const codeOf = (result: Result): string => (result.kind === "rejected" ? result.reason.kind : result.kind);

/** The loops that get a remark. What else is amiss inside a nest that was refused is left to `explain`. */
export const remarkedLoops = ({ loops, result }: Outcome): number[] =>
  loops.flatMap(({ within }, at) => (result.kind === "optimised" || within === undefined ? [at] : []));

export const remarksOf = (outcome: Outcome): Remark[] => remarkedLoops(outcome).map((at) => remarkOf(outcome, at));
