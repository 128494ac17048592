/**
 * Most large files have no nest that we change. So clang starts on the original while we look, and is stopped if we
 * do find one.
 */
import { lstatSync, rmSync } from "node:fs";
import { availableParallelism, devNull } from "node:os";
import { flagValue, type Job } from "./clang-plan.ts";
import { withoutFrontEndOutputs } from "./compile-job.ts";
import { toBytes } from "./raw-bytes.ts";
import type { Outcome, Workspace } from "./workspace.ts";

/** Smaller modules are read too quickly for it to matter. */
const LARGE_IR_BYTES = 1 << 20;

export interface HeadStart {
  readonly outcome: Promise<Outcome>;
  /** Stops the job at once, even in the midst of synchronous work. */
  stop(): void;
  isWanted(): boolean;
  /** Stops it, and removes its output. */
  abandon(): Promise<void>;
}

/** Starts `job`, whose first half has given `ir`, unless that cannot pay or could not be undone. */
export function headStart(job: Job, ir: Uint8Array, workspace: Workspace, input?: Uint8Array): HeadStart | undefined {
  const output = flagValue(job, "-o") ?? "-";
  const isFile = output !== "-" && lstatSync(toBytes(output), { throwIfNoEntry: false })?.isFile() !== false;
  if (ir.length < LARGE_IR_BYTES || availableParallelism() < 2 || !(isFile || output === devNull)) return undefined;
  const controller = new AbortController();
  // The first half has written these, and a job that is stopped might leave them cut short.
  const outcome = workspace.run(job.program, withoutFrontEndOutputs(job.args), { input, abort: controller.signal });
  return {
    outcome,
    stop: () => controller.abort(),
    isWanted: () => !controller.signal.aborted,
    async abandon(): Promise<void> {
      controller.abort();
      await outcome;
      if (isFile) rmSync(toBytes(output), { force: true });
    },
  };
}
