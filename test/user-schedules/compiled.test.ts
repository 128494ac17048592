/** Users' schedules, compiled by clang and run. */
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";
import { generate } from "../nests/generate.ts";
import { Rig, runnableCpus } from "../nests/rig.ts";
import { tally } from "../nests/tally.ts";
import { RIG_NEEDS } from "../optimise/kernels.ts";

const HEAT = `void heat(int steps, int n, double *a) {
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < n; i++) a[i + 1] = (a[i] + a[i + 2]) / 2;
}
`;

describeWith(RIG_NEEDS, "users' schedules", () => {
  const scratch = scratchFolder();

  it("keep the bits of generated nests, whatever legal tree they are", () => {
    const cases = Array.from({ length: 24 }, (_, seed) => ({ ...generate(seed), schedule: seed }));
    const verdicts = new Rig(scratch).check(cases, { flags: [`-march=${runnableCpus().at(-1)}`, "-ffp-contract=off"] });
    expect(verdicts.flatMap(({ fault }, seed) => (fault ? `seed ${seed}: ${fault}` : []))).toEqual([]);
    expect(tally(verdicts).tookOptimisedPath).toBeGreaterThan(16);
    const trees = verdicts.flatMap(({ schedules }) => schedules).join();
    for (const feature of ["floor(", "lanes", "unroll-and-jam", "sequence"]) expect(trees).toContain(feature);
  });

  it("go out of cc and back in, and an illegal one stops it", () => {
    const { attempt, succeed, read, folder } = projectIn(scratch, { "heat.c": HEAT });
    const cc = [process.execPath, loopwright, "cc", "-O2", "-c", "heat.c"];
    const name = "my schedules/heat.c.heat.1.yaml";
    succeed([...cc, "-lw-export-schedules=my schedules", "-o", "first.o"]);
    const withTree = (...members: string[]) => {
      const band = members.map((member) => `{ S0[t, i] -> [(${member})] }`).join(", ");
      writeFileSync(join(folder, name), read(name).replace(/^ {2}child:.*/ms, `  child:\n    schedule: "[${band}]"\n`));
      return [...cc, "-lw-import-schedules=my schedules"];
    };
    expect(read(name)).toContain("parameters: [steps, n]");

    const refused = attempt(withTree("i", "t"));
    expect(refused.status).toBe(1);
    expect(refused.stderr).toMatch(
      /^my schedules.heat.c.heat.1.yaml:\d+:5: error: .* S0\[t = 0, i = 1\] must run before/,
    );
    expect(readdirSync(folder)).not.toContain("heat.o");

    writeFileSync(join(folder, "my schedules/heat.c.gone.1.yaml"), "");
    const { stderr } = succeed([...withTree("floor(t/8)", "floor((t + i)/64)", "t", "i"), "-Rpass=loopwright"]);
    expect(stderr).toMatch(/remark: .*by the schedule in my schedules.heat.c.heat.1.yaml.*tiles of t by 8, t\+i by 64/);
    expect(stderr).toMatch(/warning: .*heat.c.gone.1.yaml is not used/);
    expect(stderr).not.toContain("a bug in Loopwright");
    expect(attempt([...cc, "-lw-import-schedules=nowhere"])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/cannot read the folder 'nowhere'/),
    });
  });
});
