/** The other end of background.ts. It ends when it has been idle for a while, which gives its memory back. */
import { Compiler } from "../compile/compiler.ts";
import { store } from "../compile/store.ts";
import { messageOf } from "../runtime/refusal.ts";
import { standInsFor } from "../sketch/stand-ins.ts";
import { type Job, RETIRED, type Reply } from "./background.ts";
import { builtin } from "./builtin.ts";
import { Cache } from "./cache.ts";

const IDLE_TIME = 3000;

function compile({ text, name, sketch, earlier, mayGuess, cache }: Job): Reply {
  try {
    const compiler = new Compiler(text, name);
    for (const call of earlier) compiler.learn(standInsFor(call));
    const variant = store(compiler.compile(standInsFor(sketch), mayGuess));
    if (cache) new Cache(cache.root, cache.key).add({ variant, sketch });
    return { variant };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

const { receiveMessageOnPort, workerData } = builtin("worker_threads");
const { port, sent } = workerData;
for (let done = 0; ; ) {
  const received = receiveMessageOnPort(port);
  if (received !== undefined) {
    port.postMessage(compile(received.message));
    done++;
  } else if (
    Atomics.wait(sent, 0, done, IDLE_TIME) === "timed-out" &&
    Atomics.compareExchange(sent, 0, done, RETIRED) === done
  )
    break;
}
