/** Another thread, which compiles while functions run. */
import type { Stored } from "./runtime/variant.ts";
import type { CallSketch } from "./sketch/format.ts";

export interface Job {
  readonly text: string;
  readonly name: string;
  readonly sketch: CallSketch;
  /** The calls that other variants were compiled for. */
  readonly earlier: readonly CallSketch[];
  readonly mayGuess: boolean;
  /** It was sent before the reply to the kernel's previous job had come. */
  readonly isFollowUp: boolean;
  readonly cache: { readonly root: string; readonly key: string } | undefined;
}

/** The variant, or why there is none. It has neither if the variant of the job before will do. */
export interface Reply {
  readonly variant?: Stored;
  readonly failure?: string;
}

export interface Order {
  /** Whether the function has taken so long that compiling may take time from it. */
  isDue(): boolean;
  /** The reply is empty too if the thread could not be started. */
  deliver(reply: Reply): void;
}

export interface Background {
  /** False once it is known that there can be no such thread. */
  isAvailable(): boolean;
  send(job: Job, order: Order): boolean;
  /** Delivers the replies that have come, to a program that never yields. */
  poll?(): void;
  /** Keeps the process alive until all that has been sent is done. */
  keepAlive?(): void;
}

/** The thread ends when it has had no job for so many milliseconds, which gives its memory back. */
export const IDLE_TIME = 3000;
