/** Asks clang's back end for the size of each function's frame. */
import { existsSync, readFileSync } from "node:fs";
import { flagValue, type Job } from "./clang-plan.ts";
import type { Workspace } from "./workspace.ts";

const FLAG = "-stack-usage-file";
/** Sanitizers make all frames large. The others would record the name of our temporary file in the object. */
const UNMEASURED = /^-(fsanitize=|gcodeview|fembed-bitcode)/;

const isMeasured = ({ args }: Job): boolean => args[0] === "-cc1" && !args.some((arg) => UNMEASURED.test(arg));

export function withStackUsage(job: Job, workspace: Workspace): Job {
  if (!isMeasured(job) || job.args.includes(FLAG)) return job;
  return { ...job, args: [...job.args, FLAG, workspace.newPath("su")] };
}

/** What such a job has written. One that ends at bitcode writes nothing. */
export function stackUsageOf(job: Job): string | undefined {
  const path = isMeasured(job) ? flagValue(job, FLAG) : undefined;
  return path !== undefined && existsSync(path) ? readFileSync(path, "utf8") : undefined;
}
