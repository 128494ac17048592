import type { Instrumentation, Site } from "../pass/instrumentation.ts";
import { stderrIsTerminal, writeToStderr } from "../toolchain/streams.ts";

const QUIET_MILLISECONDS = 1500;
const MILLISECONDS_BETWEEN_UPDATES = 100;
const CLEAR_LINE = "\r\x1b[K";

/**
 * On a terminal, once the work has gone on for a while, one line that says where it is. It must be the first
 * instrumentation, so that the line is gone before another one prints.
 */
export function showProgress(): Instrumentation {
  if (!stderrIsTerminal() || process.env.TERM === "dumb") return {};
  const started = performance.now();
  let nextUpdate = started + QUIET_MILLISECONDS;
  let shown = false;
  const clear = (): void => {
    if (shown) writeToStderr(CLEAR_LINE);
    shown = false;
  };
  const update = (name: string, site: Site): void => {
    const now = performance.now();
    if (now < nextUpdate) return;
    nextUpdate = now + MILLISECONDS_BETWEEN_UPDATES;
    const line = `loopwright: ${((now - started) / 1000).toFixed(0)} s, ${name} on ${site.describe()}`;
    // The cursor goes back to the start, so that an error message overwrites the line.
    writeToStderr(`${CLEAR_LINE}${line.replace(/\p{Cc}/gu, "?").slice(0, (process.stderr.columns || 80) - 1)}\r`);
    shown = true;
  };
  return {
    beforePass: (step, site) => update(step.pass.name, site),
    beforeAnalysis: (analysis, site) => update(analysis.name, site),
    write: clear,
    remark: clear,
    remarkKinds: [],
    finish: clear,
  };
}
