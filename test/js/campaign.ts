/**
 * `npm run kernels -- FIRST COUNT [--why] [--programs] [--library FILE]`, or `-- show SEED`.
 * With another build's `index.js` for a library, only the kernels over typed arrays are run.
 */
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { Worker } from "node:worker_threads";
import * as own from "../../src/js/index.ts";
import { sourceOf, Tally } from "./trials.ts";

/** Seconds of the processor's time for one kernel. */
const PATIENCE = 20;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { why: { type: "boolean" }, programs: { type: "boolean" }, library: { type: "string" } },
});
const library = values.library ? await import(pathToFileURL(values.library).href) : own;
const [first, count] = positionals.map(Number);
const tally = new Tally();

/** It counts the processor's time, since the campaign may be stopped for a while. */
const WATCHDOG = `
  const { workerData: current } = require("node:worker_threads");
  let [seed, since] = [-1, 0];
  setInterval(() => {
    const now = process.cpuUsage().user / 1e6;
    if (current[0] !== seed) [seed, since] = [current[0], now];
    if (now - since < ${PATIENCE}) return;
    require("node:fs").writeSync(1, "seed " + seed + ": hangs\\n");
    process.kill(process.pid);
  }, 1000);`;
const current = new Int32Array(new SharedArrayBuffer(4));
new Worker(WATCHDOG, { eval: true, workerData: current, execArgv: [] }).unref();

if (positionals[0] === "show") console.log(sourceOf(count));
else {
  for (let seed = first; seed < first + count; seed++) {
    const known = tally.faults.length;
    current[0] = seed;
    if (seed % 2 ? library === own : !values.programs) tally.run(seed, library);
    for (const fault of tally.faults.slice(known)) console.log(fault);
    if ((seed - first) % 250 === 249) console.log(String(tally));
  }
  for (const [reason, times] of values.why ? [...tally.reasons].sort((a, b) => b[1] - a[1]) : [])
    console.log(times, reason);
  console.log(String(tally));
  process.exitCode = tally.faults.length > 0 ? 1 : 0;
}
