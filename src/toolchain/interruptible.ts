import { runInNewContext } from "node:vm";

/**
 * Runs long synchronous work so that Ctrl-C ends it at once. While a workspace listens for the signal, Node would
 * otherwise hold it back until the work is done.
 */
export async function interruptibly<Result>(work: () => Result): Promise<Result> {
  try {
    return runInNewContext("work()", { work }, { breakOnSigint: true, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException | undefined)?.code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
    process.emit("SIGINT", "SIGINT");
    // The workspace ends the process as soon as its programs have stopped.
    return new Promise(() => {});
  }
}
