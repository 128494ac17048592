/** Why a loop nest cannot be modelled, in the words of the person who wrote it. */
import type { Instruction } from "../ir/index.ts";

interface Wording {
  /** `$` stands for the subject: a function or an array. */
  readonly text: string;
  readonly advice?: string;
}

const REASONS = {
  "tangled-flow": {
    text: "control jumps into or around the loop in a way that has no nesting",
    advice: "replace the goto by loops and if statements",
  },
  "unsupported-branch": {
    text: "the loop holds a computed jump or assembly that jumps",
    advice: "use if statements, or choose outside the loop",
  },
  "early-exit": {
    text: "the loop can end early, depending on the data",
    advice: "let it run to its end, or move the test out of the loop",
  },
  "no-bound": {
    text: "the loop has no counter that steps towards a bound",
    advice: "write it as for (i = first; i < end; i += step)",
  },
  "wide-counter": {
    text: "the loop counts in more than 64 bits",
    advice: "give its counter and its bound a narrower type",
  },
  "data-bound": {
    text: "a bound of the loop depends on data that changes within the nest",
    advice: "if the bound does not really change, copy it to a local variable before the nest",
  },
  "non-affine-bound": {
    text: "a bound of the loop is not a sum of outer counters times constants, plus values that are fixed in the nest",
    advice: "make the step or the factor a constant",
  },
  "wrapping-index": {
    text: "a counter or an index wraps around",
    advice: "use a wider or a signed type for it",
  },
  call: {
    text: "the loop calls $, which may read or write any memory",
    advice: "move the call out of the loop, define the function in this file, or declare it __attribute__((const))",
  },
  "may-throw": {
    text: "the loop calls $, which may throw or never return",
    advice: "define it in this file so that it can be inlined, or move the call out of the loop",
  },
  errno: {
    text: "the loop reads errno, which $ may set",
    advice: "test errno after the loop, or compile with -fno-math-errno",
  },
  volatile: { text: "the loop has a volatile or atomic access", advice: "work on a plain copy inside the loop" },
  "strict-floating-point": {
    text: "the function asks for strict floating-point exceptions or rounding modes",
    advice: "drop -frounding-math, -ftrapping-math or FENV_ACCESS for it",
  },
  convergent: { text: "the loop calls $, which must run in step with other threads" },
  "unsupported-type": {
    text: "the loop computes with values of type $, which are not plain numbers or pointers",
    advice: "write it on single elements and leave vectors to the compiler",
  },
  "stack-array": {
    text: "the loop declares a variable-length array or calls alloca",
    advice: "declare the array before the nest",
  },
  "unsupported-instruction": { text: "the loop holds the instruction $, which cannot be moved" },
  "changing-pointer": {
    text: "a pointer changes within the nest other than by a fixed step",
    advice: "index one array instead of swapping or following pointers",
  },
  "unbounded-index": {
    text: "the range of an index into $ cannot be known before the loop runs, so overlap cannot be ruled out",
    advice: "declare the pointers restrict, or clamp the index",
  },
  "conditional-load": {
    text: "a size, a pointer or an index is read from memory only under a condition",
    advice: "read it into a local variable before the condition",
  },
  "unprotected-load": {
    text: "a size or a pointer is read from memory that the loop may overwrite, and that cannot be tested safely",
    advice: "read it into a local variable before the nest",
  },
  "block-operation": {
    text: "$ covers memory that is not a run of whole elements, or may overlap its source",
    advice: "write it as a loop over elements",
  },
  "error-exit": {
    text: "the loop has an assertion or an error exit whose condition cannot be tested beforehand",
    advice: "test it in a loop of its own, or compile with -DNDEBUG",
  },
  "too-large": { text: "the nest is too large to analyse", advice: "split it into smaller nests" },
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

/** Thrown from anywhere in the modeller, which changes nothing in the function. */
export class Rejection {
  readonly reason: Reason;

  constructor(kind: ReasonKind, instruction: Instruction, subject = "") {
    const { text, advice }: Wording = REASONS[kind];
    this.reason = { kind, message: text.split("$").join(subject), advice, instruction };
  }
}
