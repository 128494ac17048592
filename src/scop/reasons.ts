/** Why a loop nest cannot be modelled, in the words of the person who wrote it. */
import type { Instruction } from "../ir/index.ts";

/**
 * Advice must be safe to follow to the letter: where a change could alter what the program does, it begins with the
 * condition under which it does not. test/report/advice-cases.ts follows each piece.
 */
interface Wording {
  /** `$` stands for the subject: a function or an array. */
  readonly text: string;
  /** For any language. */
  readonly advice?: string;
  /** In its place, for C and C++. */
  readonly adviceForC?: string;
}

const REASONS = {
  "tangled-flow": {
    text: "a goto, break or return jumps into or out of the loop in a way that has no nesting",
    advice: "keep each decision in a variable, and write the jumps as loops and if statements",
  },
  "unsupported-branch": {
    text: "the loop holds a computed jump or assembly that jumps",
  },
  "early-exit": {
    text: "the loop can end early, depending on the data",
    advice: "if the later iterations are harmless, keep the answer in a variable and let the loop run to its end",
  },
  "no-bound": {
    text: "the loop has no counter that steps towards a bound",
    advice: "if the number of iterations can be worked out first, count up to that",
  },
  "wide-counter": {
    text: "the loop counts in more than 64 bits",
    advice: "if they fit, give its counter and its bound a narrower type",
  },
  "data-bound": {
    text: "a bound of the loop depends on data that changes within the nest",
    advice: "if the bound does not really change, copy it to a local variable before the nest",
  },
  "non-affine-bound": {
    text: "a bound of the loop is not a sum of outer counters times constants, plus values that are fixed in the nest",
    advice: "count by one up to a fixed limit, and test the old bound with an if inside the loop",
  },
  "wrapping-index": {
    text: "a counter or an index wraps around",
    advice: "if it is not meant to, give it a wider type",
  },
  call: {
    text: "the loop calls $, which may read or write any memory",
    advice: "if the rest of the loop does not depend on the call, give the call a loop of its own",
  },
  "may-throw": {
    text: "the loop calls $, which may throw or never return",
    advice: "if the rest of the loop does not depend on the call, give the call a loop of its own",
  },
  errno: {
    text: "the loop reads errno, which $ may set",
    advice: "if it is enough to know that some call failed, test errno once, after the loop",
  },
  volatile: {
    text: "the loop has a volatile or atomic access",
    advice: "if nothing else uses that memory while the nest runs, work on a plain copy of it",
  },
  "strict-floating-point": {
    text: "the function asks for strict floating-point exceptions or rounding modes",
    adviceForC:
      "if it runs in the default rounding mode and no one tests its exceptions, drop FENV_ACCESS, -frounding-math and -ftrapping-math for it",
  },
  convergent: { text: "the loop calls $, which must run in step with other threads" },
  "unsupported-type": {
    text: "the loop computes with $, which are not plain numbers or pointers",
    advice: "write it on single numbers",
  },
  "stack-array": {
    text: "the loop declares a variable-length array or calls alloca",
    advice: "declare the array before the nest, at its greatest size",
  },
  "not-understood": { text: "the code uses $, which Loopwright does not understand" },
  funclet: {
    text: "the loop runs in a handler or a clean-up of Windows' exceptions",
    advice: "move the nest to a function of its own",
  },
  pragma: { text: "a pragma on the loop says $", advice: "remove the pragma" },
  "reordering-pragma": {
    text: "a pragma lets LLVM reorder a floating-point reduction of the loop, and so choose how it rounds",
    advice: "if the sum may round as the source orders it, remove the pragma",
  },
  "split-sum": {
    text: "on this target LLVM vectorises such a sum of products, and then rounds it otherwise than scalar code",
    adviceForC: "if the last bits may change, compile with -ffp-contract=off or -ffp-contract=fast",
  },
  "changing-pointer": {
    text: "a pointer changes within the nest other than by a fixed step",
    advice: "index one array instead of swapping or following pointers",
  },
  "unbounded-index": {
    text: "the range of an index into $ cannot be known before the loop runs, so it may alias another array",
    advice: "if the index has known limits, clamp it to them",
    adviceForC: "if the arrays never alias, declare their pointers restrict",
  },
  "conditional-load": {
    text: "a size, a pointer or an index is read from memory only under a condition",
    advice: "if it can always be read, read it into a local variable before the nest",
  },
  "unprotected-load": {
    text: "a size or a pointer is read from memory that the loop may overwrite, and that cannot be tested safely",
    advice: "if it is the same all through the nest, read it into a local variable before the nest",
  },
  "block-operation": {
    text: "$ covers memory that is not a run of whole elements, or may overlap its source",
    advice: "write it as a loop over the elements, in an order that reads each before it is overwritten",
  },
  "error-exit": {
    text: "the loop has an assertion or an error exit whose condition cannot be tested beforehand",
    advice: "if the nest does not change what is tested, test it in a loop of its own, before the nest",
  },
  "has-versions": { text: "a nest inside it has versions for likely sizes, each with a plan of its own" },
  "too-large": {
    text: "the nest is too large to analyse",
    advice: "if its parts do not depend on each other, give each a nest of its own",
  },
} satisfies Record<string, Wording>;

export type ReasonKind = keyof typeof REASONS;

export interface Reason {
  readonly kind: ReasonKind;
  /** A clause, as in "not optimised: ...". */
  readonly message: string;
  /** What could be changed in the source. */
  readonly advice: string | undefined;
  /** The instruction at fault, for its source location. */
  readonly instruction: Instruction;
}

export const reasonKinds = (): ReasonKind[] => Object.keys(REASONS) as ReasonKind[];

export function adviceFor(kind: ReasonKind, isC: boolean): string | undefined {
  const { advice, adviceForC = advice }: Wording = REASONS[kind];
  return isC ? adviceForC : advice;
}

/** Thrown from anywhere in the modeller, which changes nothing in the function. */
export class Rejection {
  readonly reason: Reason;

  constructor(kind: ReasonKind, instruction: Instruction, subject = "") {
    const message = REASONS[kind].text.split("$").join(subject);
    this.reason = { kind, message, advice: adviceFor(kind, true), instruction };
  }
}
