/** `npm run test:csmith -- [COUNT [FIRST-SEED]]` checks COUNT programs that end, by default 1,000 from seed 1. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkProgram } from "./csmith.ts";

const [count = 1000, firstSeed = 1] = process.argv.slice(2).map(Number);
const folder = mkdtempSync(join(tmpdir(), "loopwright-csmith-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const totals = { programs: 0, variants: 0, rewritten: 0, failed: 0, endless: 0 };
for (let seed = firstSeed; totals.programs < count; seed++) {
  const { ends, variants, rewritten, failures } = checkProgram(seed, folder);
  for (const failure of failures) console.log(`seed ${seed}, ${failure}`);
  totals[ends ? "programs" : "endless"]++;
  totals.variants += variants;
  totals.rewritten += Number(rewritten);
  totals.failed += Number(failures.length > 0);
  if (ends && (totals.programs % 10 === 0 || totals.programs === count))
    console.log(`up to seed ${seed}: ${JSON.stringify(totals)}`);
}
process.exitCode = totals.failed > 0 ? 1 : 0;
