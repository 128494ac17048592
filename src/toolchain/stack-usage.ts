/** Asks clang's back end for the size of each function's frame. */
import { existsSync, readFileSync } from "node:fs";
import { flagValue, type Job } from "./clang-plan.ts";
import type { Workspace } from "./workspace.ts";

const FLAG = "-stack-usage-file";
/** Bitcode has no frames yet, and sanitizers make all large. The others would record our temporary file in the object. */
const UNMEASURED = /^-(emit-llvm|emit-llvm-bc)$|^-(fsanitize=|gcodeview|fembed-bitcode)/;

export const isMeasured = ({ args }: Job): boolean => args[0] === "-cc1" && !args.some((arg) => UNMEASURED.test(arg));

export function withStackUsage(job: Job, workspace: Workspace): Job {
  if (!isMeasured(job) || job.args.includes(FLAG)) return job;
  return { ...job, args: [...job.args, FLAG, workspace.newPath("su")] };
}

/** What such a job has written. */
export function stackUsageOf(job: Job): string | undefined {
  const path = isMeasured(job) ? flagValue(job, FLAG) : undefined;
  return path !== undefined && existsSync(path) ? readFileSync(path, "utf8") : undefined;
}
