/** The background under Node. */
import type { MessagePort } from "node:worker_threads";
import type { Background, Job, Order, Reply } from "../background.ts";
import { now } from "../runtime/clock.ts";
import { builtin } from "./builtin.ts";

/** The shared count of jobs sent becomes this when the thread ends for want of work. */
export const RETIRED = -1;
/** Above what any compiling takes, since a process that gave up would only wait again the next time. */
const LONGEST_WAIT = 30_000;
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
  readonly orders: Order[] = [];
  private readonly sent = new Int32Array(new SharedArrayBuffer(4));
  private readonly port: MessagePort;
  private count = 0;
  private isAwaited = false;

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
    process.on("beforeExit", this.linger);
    worker.on("exit", () => process.off("beforeExit", this.linger));
  }

  readonly linger = (): void => {
    process.off("beforeExit", this.linger);
    if (!this.orders.some((order) => order.isWorthWaiting())) return;
    this.port.ref();
    builtin("timers")
      .setTimeout(() => this.isAwaited || this.port.unref(), LONGEST_WAIT)
      .unref();
  };

  private receive(reply: Reply): void {
    this.orders.shift()?.deliver(reply);
    if (this.orders.length > 0) return;
    this.isAwaited = false;
    this.port.unref();
  }

  keepAlive(): void {
    this.isAwaited = this.orders.length > 0;
    if (this.isAwaited) this.port.ref();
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
    this.orders.push(order);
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

/** On one processor the thread would take the program's time, so jobs are held until one is due, or the program idles or ends. */
const held: [Job, Order][] = [];
let watch: NodeJS.Timeout | undefined;
let watched: [number, number] = [0, 0];

function release(): void {
  builtin("timers").clearInterval(watch);
  process.off("beforeExit", releaseAtExit);
  for (const [job, order] of held.splice(0)) if (!start(job, order)) order.deliver({});
}

function releaseAtExit(): void {
  if (!held.some(([, order]) => order.isWorthWaiting())) return;
  release();
  thread?.linger();
}

/** By the clock and by the processor, in milliseconds. */
function timesNow(): [number, number] {
  const { user, system } = process.cpuUsage();
  return [now(), (user + system) / 1000];
}

function releaseIfIdle(): void {
  if (now() - watched[0] < WATCH_TIME) return;
  const [clock, processor] = watched;
  watched = timesNow();
  if (watched[1] - processor < IDLING * (watched[0] - clock)) release();
}

function hold(job: Job, order: Order): void {
  if (held.push([job, order]) > 1) return;
  watched = timesNow();
  watch = builtin("timers").setInterval(releaseIfIdle, WATCH_TIME).unref();
  process.on("beforeExit", releaseAtExit);
}

export const nodeBackground: Background = {
  isAvailable() {
    if (file === null) file = workerFile();
    return file !== undefined;
  },
  send(job, order) {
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
