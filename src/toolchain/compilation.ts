/** What a compiler's driver hands to the loop optimiser, whatever the language. */
import type { Job } from "./clang-plan.ts";

export interface Compilation {
  readonly source: string;
  /** The major version of the compiler's LLVM. */
  readonly dialect: number | undefined;
  /** The module before any of LLVM's passes. */
  readonly ir: Buffer;
  /** False if the command line asks for less than -O2. */
  readonly isForSpeed: boolean;
  /** Whether the driver will say how large the frames of the rewritten module are. */
  readonly isMeasured: boolean;
  /** The front end's job, whose arguments may ask for remarks. */
  readonly job: Job;
  /** The same module with the source's lines and names, unless `ir` has them. */
  readonly irWithDebugInfo: (() => Promise<Buffer | undefined>) | undefined;
  /** To be called as soon as the module is sure to change. */
  readonly onChange?: (() => void) | undefined;
  /** Runs long synchronous work, which a signal must be able to end. */
  interruptibly<Result>(work: () => Result): Promise<Result>;
}

export interface Rewriting {
  /** The text of the changed module. */
  readonly ir: Uint8Array;
  /** Hears what `-fstack-usage` says of it, and gives another if a fast version takes too much. */
  restrain(usage: string): Promise<Rewriting | undefined>;
}

export interface Rewriter {
  /** Nothing leaves the module as it is. */
  rewrite(compilation: Compilation): Promise<Rewriting | undefined>;
  /** The LLVM of version `dialect` refused a rewritten module, with these words. The original has been built. */
  rejected(diagnostics: string, dialect: number | undefined): void;
  /** Rewritten modules may call the OpenMP runtime. */
  readonly needsOpenMP: boolean;
  /** It also wants the files that are built below -O2, to say why they stay as they are. */
  readonly seesEveryLevel?: boolean;
  /** A last line for preprocessed source. */
  readonly trailer?: () => string;
}
