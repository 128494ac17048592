/** The background in a browser. */
import { type Background, IDLE_TIME, type Order, type Reply } from "../background.ts";

let worker: Worker | undefined;
let isRefused = typeof Worker !== "function";
let timer: ReturnType<typeof setTimeout> | undefined;
/** Replies come in this order. */
const orders: Order[] = [];

function stop(): void {
  worker?.terminate();
  worker = undefined;
}

/** A server may answer for a missing script with its start page, whose syntax error is not to be reported as the page's own. */
function refuse(error?: Event): void {
  error?.preventDefault();
  isRefused = true;
  stop();
  for (const order of orders.splice(0)) order.deliver({});
}

function receive({ data }: MessageEvent<Reply>): void {
  orders.shift()?.deliver(data);
  if (orders.length === 0) timer = setTimeout(stop, IDLE_TIME);
}

export const browserBackground: Background = {
  isAvailable: () => !isRefused,
  send(job, order) {
    clearTimeout(timer);
    try {
      // Vite and webpack know this very form, and emit the script. After another bundler it is not found.
      worker ??= Object.assign(new Worker(new URL("./browser-worker.js", import.meta.url)), {
        onmessage: receive,
        onerror: refuse,
      });
      worker.postMessage(job);
      orders.push(order);
    } catch {
      refuse();
    }
    return !isRefused;
  },
};
