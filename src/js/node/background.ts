/** The thread that compiles while functions run. A program that never yields can still `poll` for its results. */
import type { MessagePort } from "node:worker_threads";
import type { Stored } from "../runtime/variant.ts";
import type { CallSketch } from "../sketch/format.ts";
import { builtin } from "./builtin.ts";

export interface Job {
  readonly text: string;
  readonly name: string;
  readonly sketch: CallSketch;
  /** The calls that other variants were compiled for. */
  readonly earlier: readonly CallSketch[];
  readonly mayGuess: boolean;
  readonly cache: { readonly root: string; readonly key: string } | undefined;
}

/** The variant, or why there is none. */
export type Reply = { readonly variant: Stored } | { readonly failure: string };

export interface Order {
  /** Whether a process that has nothing else to do is to wait for it, for the sake of the cache. */
  isWorthWaiting(): boolean;
  deliver(reply: Reply): void;
}

/** The shared count of jobs sent becomes this when the thread ends for want of work. */
export const RETIRED = -1;
const LONGEST_WAIT = 5000;
const HEAP_MEGABYTES = 1024;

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

  private readonly linger = (): void => {
    process.off("beforeExit", this.linger);
    if (!this.orders.some((order) => order.isWorthWaiting())) return;
    this.port.ref();
    setTimeout(() => this.isAwaited || this.port.unref(), LONGEST_WAIT).unref();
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

export function hasBackground(): boolean {
  if (file === null) file = workerFile();
  return file !== undefined;
}

/** False if threads are refused, and `hasBackground` is false from then on. */
export function sendToBackground(job: Job, order: Order): boolean {
  if (thread?.send(job, order)) return true;
  pollBackground();
  try {
    thread = new Thread(file as string);
    return thread.send(job, order);
  } catch {
    file = undefined;
    return false;
  }
}

export const pollBackground = (): void => thread?.poll();

/** Keeps the process alive until all that has been sent is done. */
export const awaitBackground = (): void => thread?.keepAlive();
