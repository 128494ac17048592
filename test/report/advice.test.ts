import { beforeAll, expect, it } from "vitest";
import { CALL_ADVICE } from "../../src/report/calls.ts";
import { adviceFor, reasonKinds } from "../../src/scop/reasons.ts";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";
import { CASES, ELSEWHERE, OUTSIDE, PRELUDE, sourceOf } from "./advice-cases.ts";

/** Its call is seen to be dead only once the function is simplified. */
const QUIET = `int puts(const char *);
void f(int n, double *a, double *b) {
  int verbose = 0;
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { a[j * n + i] += b[j * n + i]; if (verbose) puts("."); }
}
`;
/** Its new loops need several copies of `row`. */
const ROWS = `void f(int n, double *a, double *b) {
  for (int i = 0; i < n / 4; i++) {
    double row[256];
    for (int j = 0; j < 256; j++) { row[j] = 0; for (int k = 0; k < 256; k++) row[j] += a[i * 256 + k] * b[k * 256 + j]; }
    for (int j = 0; j < 256; j++) a[i * 256 + j] = row[j];
  }
}
`;
/** Prints a digest of what `f` does. */
const DRIVER = `#include <stdio.h>
void f(int, double *, double *);
double a[65536], b[65536];
int main(void) {
  for (int i = 0; i < 65536; i++) a[i] = i % 7 / 3., b[i] = i % 11 / 9.;
  f(200, a, b);
  double digest = 0;
  for (int i = 0; i < 65536; i++) digest += a[i] * i;
  return printf("%a", digest) < 0;
}
`;

describeWith(["clang-22"], "following the advice", () => {
  const names = Object.keys(CASES);
  const program = (isFollowed) => `${PRELUDE}${names.map((name) => sourceOf(name, CASES[name], isFollowed)).join("")}
static void run(const char *name, void (*f)(int, int *, int *)) {
  static int a[576], b[576];
  for (int i = 0; i < 576; i++) a[i] = i * 7 % 10, b[i] = (i * i + i / 5) % 10;
  printf("%s:", name);
  f(24, a, b);
  for (int i = 0; i < 576; i++) printf(" %d", a[i]);
  puts("");
}
int main(void) { ${names.map((name) => `run("${name}", ${name});`).join(" ")} }
`;
  const project = projectIn(scratchFolder(), {
    "before.c": program(false),
    "after.c": program(true),
    "outside.c": OUTSIDE,
    ...Object.fromEntries(
      ELSEWHERE.flatMap(({ code, before, after = before }) => [
        [`${code}.c`, before],
        [`${code}-after.c`, after],
      ]),
    ),
    "quiet.c": QUIET,
    "rows.c": ROWS,
    "driver.c": DRIVER,
    "plain.c": sourceOf("plain", CASES.cold, true),
  });
  const explain = (...args) =>
    JSON.parse(project.succeed([process.execPath, loopwright, "explain", "--json", ...args]).stdout).nests;
  const [nests, printed] = [{}, {}];
  beforeAll(() => {
    for (const stage of ["before", "after"]) {
      // A small budget spares the planning, which no obstacle depends on.
      nests[stage] = explain("-fexceptions", "-lw-budget=1", `${stage}.c`);
      project.succeed(["clang-22", "-w", "-fexceptions", `${stage}.c`, "outside.c", "-lm", "-o", stage]);
      printed[stage] = project.succeed([`./${stage}`]).stdout.split("\n");
    }
  });

  it.each(names)("keeps the output of %s, and removes the obstacle", (name) => {
    const { code, advice } = CASES[name];
    const [before, after] = [nests.before, nests.after].map((all) => all.filter((nest) => nest.function === name));
    expect(before.map((nest) => [nest.code, nest.advice])).toContainEqual([code, expect.stringContaining(advice)]);
    // What was moved to a loop of its own is still refused there.
    const stays = advice.includes("a loop of its own") ? 1 : 0;
    const stopped = after.filter((nest) => nest.status === "refused" || nest.code === code);
    expect(stopped.slice(stays).map((nest) => nest.message)).toEqual([]);
    expect(after.length).toBeGreaterThan(code === "label-address" ? -1 : stopped.length);
    const at = names.indexOf(name);
    expect(printed.after[at]).toMatch(new RegExp(`^${name}:`));
    expect(printed.after[at]).toBe(printed.before[at]);
  });

  it.each(ELSEWHERE)("removes $code", ({ code, flags, moreFlags }) => {
    const codes = (...args) => explain("-lw-budget=1", ...flags, ...args).map((nest) => nest.code);
    expect([codes(`${code}.c`), codes(...moreFlags, `${code}-after.c`)]).toEqual([[code], ["over-budget"]]);
  });

  it("has a case for each piece of advice", () => {
    const given = [...nests.before.map((nest) => nest.advice), ...ELSEWHERE.map(({ code }) => adviceFor(code, true))];
    const all = [...reasonKinds().flatMap((kind) => adviceFor(kind, true) ?? []), ...Object.values(CALL_ADVICE)];
    expect(all.filter((advice) => !given.includes(advice))).toEqual([]);
  });

  it.each([
    ["-O1", "-O2", "-O2"],
    ["-lw-budget=1", "raise -lw-budget", "-lw-budget=600000"],
  ])("about the flag %s has the nest planned", (flag, advice, better) => {
    expect(explain(flag, "plain.c")[0].advice).toContain(advice);
    expect(["optimised", "already-good"]).toContain(explain(better, "plain.c")[0].code);
  });

  it.each([
    ["unpromising", "quiet.c", "-lw-process-unprofitable", []],
    ["needs-heap", "rows.c", "without -ffreestanding", ["-ffreestanding", "-lw-process-unprofitable"]],
    ["needs-heap", "rows.c", "or -fno-builtin", ["-fno-builtin", "-lw-process-unprofitable"]],
  ])("for %s has %s optimised, with the same output: %s", (code, file, advice, flags) => {
    const better = ["-lw-process-unprofitable"];
    expect(explain(...flags, file)).toMatchObject([{ code, advice: expect.stringContaining(advice) }]);
    expect(explain(...better, file)).toMatchObject([{ code: "optimised" }]);
    const [before, after] = [flags, better].map((each) => {
      project.succeed([process.execPath, loopwright, "cc", "-O3", ...each, file, "driver.c", "-o", "driver"]);
      return project.succeed(["./driver"]).stdout;
    });
    expect(after).toBe(before);
  });
});
