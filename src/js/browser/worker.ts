/** The other end of background.ts. It is built as one script, since a worker has no import map. */
import { compileJob } from "../compile-job.ts";

addEventListener("message", ({ data }) => postMessage(compileJob(data)));
