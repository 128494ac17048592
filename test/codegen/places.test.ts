import { beforeAll, expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { CC, program } from "./programs.ts";

describeWith(["clang-22"], "a fast version", () => {
  const { succeed } = projectIn(scratchFolder());
  beforeAll(() => {
    succeed([...CC, "-lw-versions=own", "-g", "-pthread", program("places.c"), "-lm", "-o", "places"]);
  });

  it.each([
    ["runs on eight threads at once", "threads 8", "8 right, 8 fast"],
    ["gives way to the original when the pool is used up", "threads 260", "260 right, 256 fast"],
    ["gives way when the system refuses memory, and leaves errno alone", "refused", "2 right, 1 fast"],
    ["makes no system call while it runs alone", "sandbox", "1 right, 1 fast"],
    ["runs in a signal handler that interrupts it", "handler", "2 right, 2 fast"],
    ["runs on a stack of one page", "coroutine", "1 right, 1 fast"],
    ["takes over the scratch of runs that were jumped out of", "jumps", "1 right, 1 fast"],
    ["does not run with traps on", "traps", "1 right, 0 fast"],
    ["does not run in another rounding mode", "upward", "1 right, 0 fast"],
    ["runs when tiny numbers are flushed to zero", "flushing", "1 right, 1 fast"],
  ])("%s", (_, place, expected) => {
    expect(succeed(["./places", ...place.split(" ")], { timeout: 60_000 }).stdout).toBe(expected);
  });

  it("runs in 1 MiB more address space than clang's program has, which also bounds what mlockall locks", () => {
    succeed(["clang-22", "-O2", "-pthread", program("places.c"), "-lm", "-o", "clangs"]);
    const under = (kib, name) => `(ulimit -v ${kib}; ./${name} anywhere) 2>/dev/null`;
    const script = `kib=1024; until ${under("$kib", "clangs")}; do kib=$((kib + 256)); done; ${under("$((kib + 1024))", "places")}`;
    expect(succeed(["sh", "-c", script]).stdout).toMatch(/1 right, 0 fast1 right, 1 fast$/);
  });

  it("gives back what it has mapped when its library is closed", () => {
    const flags = ["-lw-versions=own", "-lw-l2-size=8388608", "-fPIC", "-shared"];
    succeed([...CC, ...flags, program("product.c"), "-o", "product.so"]);
    succeed(["clang-22", "-O2", program("reopen.c"), "-o", "reopen"]);
    expect(succeed(["./reopen"]).stdout).toBe("mapped 3 times, kept 0");
  });

  it("satisfies RealtimeSanitizer", () => {
    const flags = ["-lw-versions=own", "-lw-l2-size=8388608", "-fsanitize=realtime", "--driver-mode=g++"];
    succeed([...CC, ...flags, program("nonblocking.cpp"), "-o", "realtime"]);
    expect(succeed(["./realtime"]).stdout).toBe("2");
  });

  it("keeps the bits of loops under `omp tile`", () => {
    const common = ["-fopenmp", program("omp-tile.c")];
    succeed([...CC, "-lw-versions=own", "-lw-process-unprofitable", "-lw-only=tiled", ...common, "-o", "tiled"]);
    succeed(["clang-22", ...common, "-o", "plain"]);
    expect(succeed(["./tiled"]).stdout).toBe(succeed(["./plain"]).stdout);
  });

  it("fits all pairs of many points, and three panels of 4 MiB in turn, in its scratch", () => {
    const flags = ["-lw-versions=own", "-lw-l2-size=8388608", "-lw-process-unprofitable", "-lw-skip=main"];
    succeed([...CC, ...flags, program("much-scratch.c"), "-o", "much"]);
    succeed(["clang-22", "-O2", program("much-scratch.c"), "-o", "plain"]);
    for (const args of [[], ["chain"]])
      expect(succeed(["./much", ...args]).stdout).toBe(succeed(["./plain", ...args]).stdout.replace(/0$/, "1"));
  });

  it("keeps the sums of very many rows within its scratch", () => {
    const sizes = ["-DROWS=40003", "-DCOLUMNS=35", "-DDEPTH=300", program("product.c")];
    succeed([...CC, "-lw-versions=own", "-lw-l2-size=65536", ...sizes, "-o", "tall"]);
    succeed(["clang-22", "-O2", ...sizes, "-o", "plain"]);
    expect(succeed(["./tall"]).stdout).toBe(succeed(["./plain"]).stdout.replace(/0$/, "1"));
  });
});

describeWith(["clang-22", "llvm-nm-22"], "an object with a fast version", () => {
  const { succeed } = projectIn(scratchFolder());

  it.each([
    ["--target=x86_64-linux-gnu", true],
    ["--target=i686-linux-gnu -msse2", true],
    ["--target=aarch64-linux-gnu -moutline-atomics -fstack-protector-strong", true],
    ["--target=arm64-apple-macos", true, "___cxa_atexit ___dso_handle ___error _mmap _munmap"],
    ["--target=x86_64-freebsd", true, "__error mmap munmap"],
    ["--target=x86_64-windows-msvc", true, "VirtualAlloc VirtualFree"],
    ["--target=i686-windows-msvc -msse2", true, "_VirtualAlloc@16 _VirtualFree@12"],
    ["--target=x86_64-linux-gnu -ffreestanding", false],
    ["--target=aarch64-none-elf", false],
    ["--target=wasm32 -msimd128", false],
  ])("needs no more than the system under %s, and has a pool: %s", (flags, hasPool, system = undefined) => {
    succeed([...CC.slice(0, -1), ...flags.split(" "), "-c", program("product.c"), "-o", "product.o"]);
    succeed(["clang-22", "-O2", ...flags.split(" "), "-c", program("product.c"), "-o", "plain.o"]);
    const symbols = (...args) => succeed(["llvm-nm-22", "-j", ...args]).stdout.split("\n");
    const allowed = [...symbols("-u", "plain.o"), "__stack_pointer", "_GLOBAL_OFFSET_TABLE_"];
    expect(symbols("-u", "product.o").filter((name) => !allowed.includes(name))).toEqual(system?.split(" ") ?? []);
    expect(symbols("product.o").join()).toContain("product.fast");
    expect(symbols("product.o").join().includes("__loopwright_scratch")).toBe(hasPool);
  });
});
