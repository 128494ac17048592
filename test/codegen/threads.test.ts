import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";
import { Rig } from "../nests/rig.ts";
import { expectSameBits, JACOBI, LU, MATMUL, RIG_NEEDS, SCRATCH_ROW, SOME_RUNS } from "../optimise/kernels.ts";
import { CC, program } from "./programs.ts";

const PROGRAM = `#include <stdio.h>
enum { N = 97, M = 131, P = 53 };
double a[N * P], b[P * M], c[N * M];
long optimised_runs;

__attribute__((noinline)) void product(int n, int m, int p, double *c, const double *a, const double *b) {
#pragma omp parallel for SCHEDULE
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

int main(void) {
  for (int at = 0; at < N * P; at++) a[at] = 1.0 / (at + 1);
  for (int at = 0; at < P * M; at++) b[at] = at % 7 - 3.1;
  product(N, M, P, c, a, b);
  for (int at = 0; at < N * M; at++) printf("%a\\n", c[at]);
  fprintf(stderr, "%ld", optimised_runs);
}
`;

const COUNTS_TEAMS = `#include <stdio.h>
double a[90000], b[90000], c[90000];
long optimised_runs, teams;
void GOMP_parallel(void (*share)(void *), void *data, unsigned threads, unsigned flags) { teams++, share(data); }

__attribute__((noinline)) void product(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(int count, char **words) {
  product(count == 1 ? 20 : 300, c, a, b);
  printf("optimised %d, on threads %d", optimised_runs > 0, teams > 0);
}
`;

/** Waiting threads sleep, so that three of them can share fewer cores. */
const team = (threads: number) => ({ OMP_NUM_THREADS: `${threads}`, OMP_WAIT_POLICY: "passive" });

describeWith([...RIG_NEEDS, "/usr/lib/llvm-22/lib/libomp.so"], "threads", () => {
  const folder = scratchFolder();

  it("give the same bits however many there are", () => {
    const rig = new Rig(folder, { openMp: true });
    const options = { parallel: true, tileSize: 32 };
    const runs = [...SOME_RUNS, { sizes: [70, 90, 40] }];
    const cases = [MATMUL, SCRATCH_ROW, LU, JACOBI].map((source) => ({ source, runs, options }));
    for (const verdict of rig.check(cases, { flags: ["-ffp-contract=off"] })) {
      expect(verdict.strategies).toContain("threads");
      expectSameBits(verdict);
    }
    for (const threads of [1, 2, 3]) for (const runs of rig.run(cases, team(threads))) expectSameBits({ runs });
  });

  it("are not woken for a short run", () => {
    const { succeed } = projectIn(folder, { "teams.c": COUNTS_TEAMS });
    const flags = ["-O2", "-lw-parallel", "-lw-count-runs=optimised_runs"];
    succeed([process.execPath, loopwright, "cc", ...flags, "teams.c", "-o", "teams"]);
    expect(succeed(["./teams"]).stdout).toBe("optimised 1, on threads 0");
    expect(succeed(["./teams", "large"]).stdout).toBe("optimised 1, on threads 1");
  });

  it.each([
    ["use the caller's thread-local arrays", "tls-parallel.c", "clang-15", "-lomp", "64000000\n"],
    ["take on the caller's floating-point mode", "ftz.c", "clang-22", "-l:libgomp.so.1", "0\n"],
    [
      "are not misled by a program's OpenMP stubs",
      "omp-stubs.c",
      "clang-22",
      "-lomp",
      "thread 0 of 1 (max 1): 64000000\n",
    ],
  ])("%s", (_, file, clang, runtime, expected) => {
    const { succeed, read } = projectIn(folder);
    succeed([...CC, "-lw-versions=own", "-lw-parallel", "-c", program(file), "-o", "a.o"], {
      env: { LOOPWRIGHT_CLANG: clang },
    });
    expect(read("a.o")).toContain("GOMP_parallel");
    succeed(["clang-22", "a.o", "-L/usr/lib/llvm-22/lib", runtime]);
    expect(succeed(["./a.out"], { env: team(4) }).stdout).toBe(expected);
  });

  it("are watched by AddressSanitizer", () => {
    const { succeed, attempt } = projectIn(folder);
    succeed([...CC, "-lw-versions=own", "-lw-parallel", "-fsanitize=address", program("asan-parallel.c")]);
    expect(attempt(["./a.out"], { env: team(2) }).stderr).toMatch(/heap-buffer-overflow.*twice\.parallel/s);
  });

  it.each([
    ["of our own, from -lw-parallel", ["-lw-parallel", "-DSCHEDULE="]],
    ["that the user asked for run optimised shares", ["-fopenmp", "-DSCHEDULE="]],
    ["that the user asked for may take chunks", ["-fopenmp", "-DSCHEDULE=schedule(dynamic,16)"]],
    ["of both kinds can be mixed", ["-fopenmp", "-lw-parallel", "-DSCHEDULE="]],
  ])("%s", (_, flags) => {
    const { succeed } = projectIn(folder, { "main.c": PROGRAM });
    const common = ["-ffp-contract=off", "main.c"];
    succeed(["clang-22", ...common, "-o", "plain"]);
    const ours = ["-O2", "-lw-fatal-errors", "-lw-count-runs=optimised_runs"];
    succeed([process.execPath, loopwright, "cc", ...ours, ...flags, ...common, "-o", "fast"]);
    const expected = succeed(["./plain"]).stdout;
    for (const threads of [1, 2, 3]) {
      const { stdout, stderr } = succeed(["./fast"], { env: team(threads) });
      expect(stdout).toBe(expected);
      expect(Number(stderr)).toBeGreaterThan(0);
    }
  });
});
