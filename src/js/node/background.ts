/** The background under Node. */
import type { MessagePort } from "node:worker_threads";
import type { Background, Job, Order, Reply } from "../background.ts";
import { now } from "../runtime/clock.ts";
import { builtin, nodeProgram } from "./builtin.ts";
import { Cache } from "./cache.ts";

/** The shared count of jobs sent becomes this when the thread ends for want of work. */
export const RETIRED = -1;
const HEAP_MEGABYTES = 1024;
/** A program idles if it has been busy for less than this share of so many milliseconds. */
const IDLING = 0.5;
const WATCH_TIME = 500;

/** Beside this module's chunk. It is not there in the sources, nor after a user's bundler. */
function workerFile(): string | undefined {
  try {
    const path = builtin("path");
    const file = path.join(path.dirname(builtin("url").fileURLToPath(import.meta.url)), "kernel-worker.js");
    return builtin("fs").existsSync(file) ? file : undefined;
  } catch {
    return undefined;
  }
}

class Thread {
  /** Replies come in this order. */
  readonly orders: [Job, Order][] = [];
  private readonly sent = new Int32Array(new SharedArrayBuffer(4));
  private readonly port: MessagePort;
  private count = 0;

  constructor(file: string) {
    const { MessageChannel, Worker } = builtin("worker_threads");
    const { port1, port2 } = new MessageChannel();
    // Without the process's own flags and environment, which would load its preloads again.
    const worker = new Worker(file, {
      workerData: { port: port2, sent: this.sent },
      transferList: [port2],
      execArgv: [],
      env: {},
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MEGABYTES },
    });
    worker.on("error", (error) => {
      this.poll();
      Atomics.store(this.sent, 0, RETIRED);
      while (this.orders.length > 0) this.receive({ failure: error.message });
    });
    worker.unref();
    this.port = port1.on("message", (reply: Reply) => this.receive(reply));
    this.port.unref();
  }

  private receive(reply: Reply): void {
    this.orders.shift()?.[1].deliver(reply);
    if (this.orders.length === 0) this.port.unref();
  }

  keepAlive(): void {
    if (this.orders.length > 0) this.port.ref();
  }

  poll(): void {
    while (this.orders.length > 0) {
      const received = builtin("worker_threads").receiveMessageOnPort(this.port);
      if (received === undefined) return;
      this.receive(received.message);
    }
  }

  /** False if the thread has ended. */
  send(job: Job, order: Order): boolean {
    if (Atomics.compareExchange(this.sent, 0, this.count, this.count + 1) === RETIRED) return false;
    this.count++;
    this.orders.push([job, order]);
    this.port.postMessage(job);
    Atomics.notify(this.sent, 0);
    return true;
  }
}

let thread: Thread | undefined;
let file: string | undefined | null = null;

function start(job: Job, order: Order): boolean {
  if (thread?.send(job, order)) return true;
  thread?.poll();
  try {
    thread = new Thread(file as string);
    return thread.send(job, order);
  } catch {
    file = undefined;
    return false;
  }
}

/** Times are in milliseconds. */
interface Usage {
  readonly clock: number;
  readonly processor: number;
  /** How much more often the program has given the processor up than had it taken, as it is on a busy machine. */
  readonly waits: number;
}

/** On one processor the thread would take the program's time, so jobs are held until one is due, or the program idles. */
const held: [Job, Order][] = [];
let watch: NodeJS.Timeout | undefined;
let watched: Usage = { clock: 0, processor: 0, waits: 0 };

function release(): void {
  builtin("timers").clearInterval(watch);
  for (const [job, order] of held.splice(0)) if (!start(job, order)) order.deliver({});
}

/**
 * The program does not wait for the jobs that are left. A process of their own puts them in the cache, for its next run.
 * They go through a pipe, since they hold the user's values.
 */
function handOver(): void {
  thread?.poll();
  const left = [...(thread?.orders ?? []), ...held].map(([job]) => job);
  const claimed = [...new Set(left.map(({ cache }) => cache))].filter(
    (cache) => cache && new Cache(cache.root, cache.key).claim(),
  );
  if (claimed.length === 0) return;
  try {
    const { path, options } = nodeProgram();
    builtin("child_process")
      .spawn(path, [`--max-old-space-size=${HEAP_MEGABYTES}`, file as string], {
        ...options,
        stdio: ["pipe", "ignore", "ignore"],
        detached: true,
      })
      .on("error", () => {})
      .stdin.write(builtin("v8").serialize(left.filter(({ cache }) => claimed.includes(cache))));
  } catch {
    // Where no process can be started, only programs that run for long enough fill the cache.
  }
}

function usageNow(): Usage {
  const usage = process.resourceUsage();
  const waits = usage.voluntaryContextSwitches - usage.involuntaryContextSwitches;
  return { clock: now(), processor: (usage.userCPUTime + usage.systemCPUTime) / 1000, waits };
}

function releaseIfIdle(): void {
  if (now() - watched.clock < WATCH_TIME) return;
  const { clock, processor, waits } = watched;
  watched = usageNow();
  if (watched.processor - processor < IDLING * (watched.clock - clock) && watched.waits >= waits) release();
}

function hold(job: Job, order: Order): void {
  if (held.push([job, order]) > 1) return;
  watched = usageNow();
  watch = builtin("timers").setInterval(releaseIfIdle, WATCH_TIME).unref();
}

export const nodeBackground: Background = {
  isAvailable() {
    if (file === null) file = workerFile();
    return file !== undefined;
  },
  send(job, order) {
    process.off("exit", handOver).on("exit", handOver);
    if (builtin("os").availableParallelism() > 1) return start(job, order);
    hold(job, order);
    return true;
  },
  poll() {
    if (held.some(([, order]) => order.isDue())) release();
    else if (held.length > 0) releaseIfIdle();
    thread?.poll();
  },
  keepAlive() {
    release();
    thread?.keepAlive();
  },
};
