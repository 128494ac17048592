/** Starts the thread that compiles. The compiler is loaded late, so that this too is done at a low priority. */
import { builtin } from "./builtin.ts";

/** Linux gives a thread of this niceness a twentieth of a processor that another wants. */
const NICENESS = 13;

const os = builtin("os");
// Only on Linux is a priority the thread's own. With a second processor there is nothing to yield.
if (process.platform === "linux" && os.availableParallelism() === 1)
  os.setPriority(Math.max(NICENESS, os.getPriority()));
await import("./worker.ts");
