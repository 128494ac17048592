import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";

const LIBRARY = `void sums(int n, float *sum, const float *grid) {
  for (int x = 0; x < n; x++)
    for (int y = 0; y < n; y++) sum[x] += grid[y * n + x];
}
void unused(int n, float *sum, const float *grid) {
  for (int x = 0; x < n; x++)
    for (int y = 0; y < n; y++) sum[x] -= grid[y * n + x];
}
`;
/** Its loops run for a given processor time, so that they are sampled however busy the machine is. */
const MAIN = `#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
void sums(int n, float *sum, const float *grid);
static float grid[1000 * 1000];
static void *work(void *unused) {
  float sum[1000] = {0};
  for (int i = 0; i < 400; i++) sums(1000, sum, grid);
  return unused;
}
static void spin(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
    for (int i = 0; i < 100; i++) rand();
}
int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  if (!strcmp(mode, "crash")) fputs("giving up\\n", stderr), abort();
  if (!strcmp(mode, "fail")) return 3;
  if (!strcmp(mode, "pid")) return printf("same\\n%d\\n", getpid()) < 0;
  if (fork() == 0) work(0), _exit(0);
  wait(0);
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
  pthread_join(thread, 0);
  for (int i = 0; i < 7; i++) sums(200, grid + 1, grid);
  for (int i = 0; i < 3; i++) sums(2, grid, grid + 10);
  spin();
  for (int i = 0; i < 2; i++) usleep(100000);
  char line[20] = "";
  return !fgets(line, sizeof line, stdin) || puts(line) < 0;
}
`;

describeWith(["clang-22"], "tune", () => {
  const project = projectIn(scratchFolder(), { "library.c": LIBRARY, "main.c": MAIN, "notes.txt": "mine" });
  const command = (...args) => [process.execPath, loopwright, ...args];
  const cc = (...args) => project.succeed(command("cc", "-O2", "-lw-fatal-errors", ...args));
  const tune = (...args) => project.attempt(command("tune", ...args), { input: "for both runs\n" });
  let report: { nests: Record<string, never>[]; differences: unknown[] };
  beforeAll(() => {
    cc("-lw-profile", "-fPIC", "-shared", "library.c", "-o", "library.so");
    cc("-lw-profile", "main.c", "./library.so", "-pthread", "-o", "main");
    const { status, stdout, stderr } = tune("--json", "--html", "page.html", "--", "sh", "-c", "./main");
    expect([status, stderr]).toEqual([0, expect.stringContaining("The record is")]);
    report = JSON.parse(stdout);
  });
  const nestAt = (file, line) => report.nests.find(({ location }) => location.file === file && location.line === line);

  it("counts the calls of a library's nest, from threads and child processes, by how they ended", () => {
    expect(report.differences).toEqual([]);
    expect(nestAt("library.c", 2)).toMatchObject({ function: "sums", status: "optimised", fastCalls: 800 });
    expect(nestAt("library.c", 2).fallbacks).toEqual({ overlap: 7, "too-small": 3 });
    expect(nestAt("library.c", 2).sizes).toEqual({ n: 1000 });
    expect(project.read("page.html")).toContain("7 calls fell back because two arrays may alias");
  });

  it("gives a fast version's time to its nest, and not to the loop that calls it", () => {
    expect(nestAt("library.c", 2).seconds).toBeGreaterThan(nestAt("main.c", 12).seconds);
  });

  it("gives time to refused nests, and none to loops that wait or never run", () => {
    expect(nestAt("main.c", 16)).toMatchObject({ function: "spin", status: "refused", verdict: "hot" });
    expect(nestAt("main.c", 16).originalSeconds).toBeGreaterThan(nestAt("main.c", 32).originalSeconds);
    expect(nestAt("library.c", 6)).toMatchObject({ share: 0, verdict: "cold" });
  });

  it("leaves a profiled program as it is outside tune", () => {
    expect(project.succeed(["./main"], { input: "echo\n" }).stdout).toBe("echo\n\n");
  });

  it("has a build leave alone what was cold or lost, unless it has been edited", () => {
    const record = JSON.parse(project.read("loopwright-tuning.json"));
    const codes = (source, verdict) => {
      const nests = record.nests.map((nest) => (nest.id.startsWith("sums/") ? { ...nest, verdict } : nest));
      writeFileSync(join(project.folder, "edited.json"), JSON.stringify({ ...record, nests }));
      writeFileSync(join(project.folder, "edited.c"), source);
      // Without debug information, and with no remarks that would bring it in.
      const ir = cc("-lw-tuning=edited.json", "-lw-count-runs=runs", "-S", "-emit-llvm", "-o-", "edited.c").stdout;
      return ["sums", "unused"].filter((name) =>
        new RegExp(`^define.*@${name}[(.][^}]*@runs|^define.*@${name}\\.`, "m").test(ir),
      );
    };
    expect(codes(LIBRARY, "hot")).toEqual(["sums"]);
    expect(codes(LIBRARY, "lost")).toEqual([]);
    expect(codes(LIBRARY.replace("-=", "*="), "cold")).toEqual(["unused"]);
  });

  it("has a build plan for the recorded sizes", () => {
    const record = project.read("loopwright-tuning.json");
    writeFileSync(join(project.folder, "short.json"), record.replace("[1000]", "[12]"));
    const plan = (file) =>
      JSON.parse(project.succeed(command("explain", "--json", `-lw-tuning=${file}`, "library.c")).stdout).nests[0];
    expect(plan("short.json").message).not.toBe(plan("loopwright-tuning.json").message);
  });

  it("names an inlined helper, and plans no other loop of a nest in place of the one that lost", () => {
    const source = `static void escape(int n, int *out) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      float a = 0;
      int k = 0;
      for (; k < 300 && a < 4; k++) a = a * a + (i + j) * 1e-4f;
      out[j * n + i] = k;
    }
}
int out[300 * 300];
int main(int argc, char **argv) { for (int r = 0; r < 3; r++) escape(299 + argc, out); }
`;
    writeFileSync(join(project.folder, "escape.c"), source);
    cc("-lw-profile", "escape.c", "-o", "escape");
    const [top] = JSON.parse(tune("--json", "-o", "escape.json", "./escape").stdout).nests;
    expect(top).toMatchObject({ function: "escape, inlined in main", status: "optimised" });
    expect(top.location.line).toBeLessThan(4);
    writeFileSync(join(project.folder, "escape.json"), project.read("escape.json").replaceAll('"hot"', '"lost"'));
    expect(cc("-lw-tuning=escape.json", "-S", "-emit-llvm", "-o-", "escape.c").stdout).not.toContain(".fast");
  });

  it("shows where two runs differ", () => {
    const { status, stdout } = tune("-o", "other.json", "./main", "pid");
    expect([status, stdout]).toEqual([2, expect.stringContaining("DIFFER in standard output, first at line 2")]);
  });

  it.each([
    [["./main", "crash"], /ended by SIGABRT with the original loops.*\ngiving up/],
    [["./main", "fail"], /failed with status 3, so no record/],
    [["./absent"], /cannot run '.\/absent': there is no such program/],
    [["true"], /built with -lw-profile/],
    [["-o", "notes.txt", "./main"], /would be lost/],
    [[], /needs a command/],
  ])("keeps the earlier record after %j", (args, message) => {
    const before = project.read("loopwright-tuning.json");
    const { status, stderr } = tune(...args);
    expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
    expect([project.read("loopwright-tuning.json"), project.read("notes.txt")]).toEqual([before, "mine"]);
    expect(project.temporaryFiles()).toEqual([]);
  });

  it("ends its workload when it is ended itself", async () => {
    const script = "echo $$ > pid; kill $PPID; exec sleep 30";
    const child = spawn(process.execPath, [loopwright, "tune", "--", "sh", "-c", script], {
      cwd: project.folder,
      env: project.env,
    });
    expect(await once(child, "exit")).toEqual([null, "SIGTERM"]);
    expect([existsSync(`/proc/${project.read("pid").trim()}`), project.temporaryFiles()]).toEqual([false, []]);
  });

  it("refuses a record of another version", () => {
    writeFileSync(join(project.folder, "next.json"), '{"format": "loopwright-tuning", "version": 2, "nests": []}');
    const { status, stderr } = project.attempt(command("cc", "-lw-tuning=next.json", "-c", "library.c"));
    expect([status, stderr]).toEqual([1, expect.stringContaining("version 2")]);
  });
});

describeWith(["flang-22"], "tune on Fortran", () => {
  it("names each size once, and records each parameter", () => {
    const project = projectIn(scratchFolder(), {
      "sums.f90": `subroutine sums(n, total, grid)
  integer :: n, i, j
  real :: total(n), grid(n, n)
  do i = 1, n
    do j = 1, n
      total(i) = total(i) + grid(i, j)
    end do
  end do
end subroutine
`,
      "main.f90": `real, save :: total(1000), grid(1000, 1000)
do i = 1, 300
  call sums(1000, total, grid)
end do
end
`,
    });
    const run = (...args) => project.succeed([process.execPath, loopwright, ...args]).stdout;
    run("flang", "-O2", "-lw-profile", "sums.f90", "main.f90", "-o", "main");
    const nest = JSON.parse(run("tune", "--json", "./main")).nests.find((each) => each.function === "sums");
    expect(nest).toMatchObject({ location: { file: "sums.f90", line: 4 }, fastCalls: 300 });
    expect(nest.sizes).toEqual({ n: 1000 });
    expect(project.read("loopwright-tuning.json")).toContain('"sizes":[1000,1000]');
  });
});

it.each([
  ["mon été (2).mjs", `import { kernel } from "${new URL("index.js", pathToFileURL(loopwright))}";`],
  ["mon été (2).cjs", `const { kernel } = require(${JSON.stringify(join(loopwright, "../index.cjs"))});`],
])("tune says where each kernel() of %s is", (file, opening) => {
  const fill = "kernel((a) => { for (let i = 0; i < a.length; i++) a[i] = i; })(new Float64Array(9));";
  const project = projectIn(scratchFolder(), { [file]: `${opening}\n${fill}\n(() => { ${fill} })();\n` });
  const { stdout } = project.succeed([process.execPath, loopwright, "tune", "--json", "--", process.execPath, file]);
  const rows = JSON.parse(stdout).nests.map((nest) => `${nest.function} ${nest.location.file}:${nest.location.line}`);
  expect(rows.sort()).toEqual([`(anonymous) ${file}:2`, `(anonymous) ${file}:3`]);
  expect(existsSync(join(project.folder, "loopwright-kernels.json"))).toBe(false);
});
