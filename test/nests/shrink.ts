/** Cuts a failing kernel down for as long as it fails in the same way. */
import type { Generated } from "./generate.ts";
import type { Build, Rig } from "./rig.ts";
import { printLines, smallerBlocks } from "./syntax.ts";

/** Smaller kernels that are tried in one file. */
const AT_ONCE = 6;

const kindOf = (fault?: string) => fault?.replace(/^(\w*Error: )?(\w+ ?\w*).*/s, "$2");

export function shrink(rig: Rig, failing: Generated, fault: string, build: Build) {
  const { print } = failing;
  let best = { lines: failing.lines, ...rig.check([failing], build)[0], fault };
  for (let tried = 0; ; ) {
    const candidates = smallerBlocks(best.lines)
      .sort((a, b) => printLines(a).length - printLines(b).length)
      .slice(tried, tried + AT_ONCE);
    if (candidates.length === 0)
      return { source: print("shrunk", best.lines), fault: best.fault, schedules: best.schedules };
    const cases = candidates.map((lines, at) => ({ ...failing, source: print(`smaller${at}`, lines) }));
    const verdicts = rig.check(cases, build);
    const at = verdicts.findIndex((other) => kindOf(other.fault) === kindOf(fault));
    if (at >= 0) best = { lines: candidates[at], ...verdicts[at] };
    tried += at >= 0 ? Math.max(0, at - 1) : AT_ONCE;
  }
}
