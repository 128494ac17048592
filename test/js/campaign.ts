/**
 * `npm run kernels -- FIRST COUNT [--why] [--library FILE]`, or `-- show SEED`.
 * With another build's `index.js` for a library, only the kernels over typed arrays are run.
 */
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { runInNewContext } from "node:vm";
import * as own from "../../src/js/index.ts";
import { sourceOf, Tally } from "./trials.ts";

/** Seconds of the processor's time for one kernel. */
const PATIENCE = 20;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { why: { type: "boolean" }, library: { type: "string" } },
});
const library = values.library ? await import(pathToFileURL(values.library).href) : own;
const [first, count] = positionals.map(Number);
const tally = new Tally();

function run(seed) {
  const before = process.cpuUsage();
  try {
    runInNewContext("run()", { run: () => tally.run(seed, library) }, { timeout: PATIENCE * 1000 });
  } catch (error) {
    const isLate = error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    if (!isLate || process.cpuUsage(before).user > PATIENCE * 0.4e6)
      tally.faults.push(`seed ${seed}: ${isLate ? "hangs" : error.stack}`);
    else {
      // The machine was busy with something else.
      tally.seeds--;
      run(seed);
    }
  }
}

if (positionals[0] === "show") console.log(sourceOf(count));
else {
  for (let seed = first; seed < first + count; seed++) {
    const known = tally.faults.length;
    if (library === own || seed % 2 === 0) run(seed);
    for (const fault of tally.faults.slice(known)) console.log(fault);
    if ((seed - first) % 250 === 249) console.log(String(tally));
  }
  for (const [reason, times] of values.why ? [...tally.reasons].sort((a, b) => b[1] - a[1]) : [])
    console.log(times, reason);
  console.log(String(tally));
  process.exitCode = tally.faults.length > 0 ? 1 : 0;
}
