/** The other end of background.ts. */
import { IDLE_TIME, type Job } from "../background.ts";
import { compileJob } from "../compile-job.ts";
import { RETIRED } from "./background.ts";
import { builtin } from "./builtin.ts";
import { Cache } from "./cache.ts";

function serve(job: Job): void {
  const [{ cache }, reply] = [job, compileJob(job)];
  if (cache && reply.variant) new Cache(cache.root, cache.key).add(reply.variant);
  port.postMessage(reply);
}

const { receiveMessageOnPort, workerData } = builtin("worker_threads");
const { port, sent } = workerData;
for (let done = 0; ; ) {
  const received = receiveMessageOnPort(port);
  if (received !== undefined) {
    serve(received.message);
    done++;
  } else if (
    Atomics.wait(sent, 0, done, IDLE_TIME) === "timed-out" &&
    Atomics.compareExchange(sent, 0, done, RETIRED) === done
  )
    break;
}
