/** `-time-passes`, `-stats` and `-opt-bisect-limit`. */
import { observingStages } from "../../support/stages.ts";
import type { Instrumentation } from "../instrumentation.ts";

/** Reports the time of each pass, stage of a pass and analysis, without that of those that it ran in turn. */
export function timePasses(write: (text: string) => void): Instrumentation {
  const totals = new Map<string, { milliseconds: number; runs: number }>();
  const running: { milliseconds: number }[] = [];
  let lastEvent = 0;
  const charge = (): void => {
    const now = performance.now();
    const innermost = running.at(-1);
    if (innermost) innermost.milliseconds += now - lastEvent;
    lastEvent = now;
  };
  const enter = (name: string): void => {
    charge();
    const total = totals.get(name) ?? { milliseconds: 0, runs: 0 };
    totals.set(name, total);
    total.runs++;
    running.push(total);
  };
  const leave = (): void => {
    charge();
    running.pop();
  };
  return {
    beforePass: (step) => enter(step.pass.name),
    beforeAnalysis: (analysis) => enter(`[${analysis.name}]`),
    aroundPass: ({ pass }, _, run) => observingStages({ enter: (name) => enter(`${pass.name}: ${name}`), leave }, run),
    afterPass: leave,
    afterAnalysis: leave,
    finish(): void {
      const rows = [...totals].sort(([, a], [, b]) => b.milliseconds - a.milliseconds);
      const sum = rows.reduce((total, [, row]) => total + row.milliseconds, 0);
      const line = (milliseconds: number, runs: string, name: string): string => {
        const share = `${((100 * milliseconds) / (sum || 1)).toFixed(1)}%`;
        return `${(milliseconds / 1000).toFixed(4).padStart(10)}${share.padStart(8)}${runs.padStart(9)}  ${name}\n`;
      };
      const body = rows.map(([name, row]) => line(row.milliseconds, String(row.runs), name)).join("");
      write(`Pass execution timing report\n   seconds   share     runs  name\n${body}${line(sum, "", "Total")}`);
      totals.clear();
    },
  };
}

/** Reports the sums of what passes and analyses gave to `context.count`. */
export function countStatistics(write: (text: string) => void): Instrumentation {
  const counts = new Map<string, number>();
  return {
    count(owner, what, amount): void {
      const key = `${owner} - ${what}`;
      counts.set(key, (counts.get(key) ?? 0) + amount);
    },
    finish(): void {
      const lines = [...counts.keys()].sort().map((key) => `${String(counts.get(key)).padStart(10)} ${key}\n`);
      write(`Statistics collected\n${lines.join("")}`);
      counts.clear();
    },
  };
}

/** Numbers each run of a pass and skips those past `limit`, to find the first that breaks a program. -1 skips none. */
export function bisectPasses(limit: number, write: (text: string) => void): Instrumentation {
  let count = 0;
  return {
    shouldRun(step, site): boolean {
      const runs = ++count <= limit || limit < 0;
      write(`BISECT: ${runs ? "" : "NOT "}running pass (${count}) ${step.pass.name} on ${site.describe()}\n`);
      return runs;
    },
  };
}
