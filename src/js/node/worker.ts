/** The other end of background.ts: a thread, or a process that has taken over from one which has ended. */
import { IDLE_TIME, type Job, type Reply } from "../background.ts";
import { compileJob } from "../compile-job.ts";
import { RETIRED } from "./background.ts";
import { builtin } from "./builtin.ts";
import { Cache } from "./cache.ts";

const cacheOf = ({ cache }: Job): Cache | undefined => cache && new Cache(cache.root, cache.key);

function serve(job: Job): Reply {
  const reply = compileJob(job);
  if (reply.variant) cacheOf(job)?.add(reply.variant);
  return reply;
}

const { isMainThread, receiveMessageOnPort, workerData } = builtin("worker_threads");
if (isMainThread) {
  const jobs: Job[] = builtin("v8").deserialize(builtin("fs").readFileSync(0));
  jobs.forEach(serve);
  for (const job of jobs) cacheOf(job)?.release();
} else
  for (let done = 0, { port, sent } = workerData; ; ) {
    const received = receiveMessageOnPort(port);
    if (received !== undefined) {
      port.postMessage(serve(received.message));
      done++;
    } else if (
      Atomics.wait(sent, 0, done, IDLE_TIME) === "timed-out" &&
      Atomics.compareExchange(sent, 0, done, RETIRED) === done
    )
      break;
  }
