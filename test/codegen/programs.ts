import { join } from "node:path";
import { loopwright, root } from "../helpers/oracles.ts";

export const program = (name: string) => join(root, "test", "codegen", "programs", name);

/** `loopwright cc`, with the runs of fast versions counted. */
export const CC = [process.execPath, loopwright, "cc", "-O2", "-lw-fatal-errors", "-lw-count-runs=optimised_runs"];
