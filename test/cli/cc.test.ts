import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";

const MULTIPLY = `void multiply(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
`;
const FILES = {
  "multiply.c": MULTIPLY,
  "optnone.c": `__attribute__((optnone)) ${MULTIPLY}`,
  "m\u00fcltiply copy.c": `\ufeff${MULTIPLY.replaceAll("\n", "\r\n")}`,
  "main.cpp": `extern "C" int printf(const char *, ...);
extern "C" void multiply(int, const float *, const float *, float *);
int main() {
  const int n = 101;
  float *a = new float[n * n], *c = new float[n * n];
  for (int i = 0; i < n * n; i++) a[i] = i % 7;
  multiply(n, a, a, c);
  printf("%g", c[n * n - 1]);
}
`,
  "idle.c":
    "void idle(int n, int *a) {\n  for (int i = 0; i < n; i++)\n    for (int j = 0; j < n; j++) if (j > n) a[j] = i;\n}\n",
  "flags.rsp": '-O2\r\n"-lw-skip=multiply" -c',
  "text.c": "#define QUOTE(x) #x\n#define QUOTED(x) QUOTE(x)\nconst char text[] = QUOTED(TEXT);\n",
  "wide.rsp": Buffer.from("\ufeff-DTEXT=wide\r\n", "utf16le"),
  "wide-flags.rsp": Buffer.from("\ufeff-O2 -c -lw-skip=multiply\r\n", "utf16le"),
  "windows.rsp": String.raw`-DTEXT=a\tb"c d"\"e\\"f""g"\\\" -w`,
  Makefile: "app: main.o multiply.o\n\t$(CXX) $^ -o $@\n",
  "CMakeLists.txt":
    "cmake_minimum_required(VERSION 3.13)\nproject(app C CXX)\nadd_executable(app main.cpp multiply.c)\n",
};
const terms = Array.from({ length: 101 }, (_, k) => ((100 * 101 + k) % 7) * ((k * 101 + 100) % 7));
const PRINTED = String(terms.reduce((sum, term) => sum + term));

const scratch = scratchFolder();
const bin = join(scratch, "bin");
mkdirSync(bin);
for (const name of ["loopwright", "lwcc", "lwc++"])
  symlinkSync(join(dirname(loopwright), `${name}.cjs`), join(bin, name));
const PATH = [bin, dirname(process.execPath), process.env.PATH].join(delimiter);
const project = (env = {}) => projectIn(scratch, FILES, { PATH, LOOPWRIGHT_CLANG: "clang-22", ...env });
const words = (line) => line.split(" ");

describe("finding clang", () => {
  /** The outcome of `cc --version` with only these versions on PATH. */
  function withClangs(versions, env = {}) {
    const { attempt, folder } = project({ LOOPWRIGHT_CLANG: "", ...env });
    for (const [name, version] of Object.entries(versions)) {
      const script = `#!/bin/sh\necho ${typeof version === "number" ? `clang version ${version}.0.0` : version}\n`;
      writeFileSync(join(folder, name), script, { mode: 0o755 });
    }
    return attempt([process.execPath, loopwright, "cc", "--version"], { env: { PATH: folder } });
  }

  it("takes the newest on PATH, or the one that is named", () => {
    expect(withClangs({ "clang-9": 9, "clang-17": 17, clang: 16 }).stdout).toMatch(
      /^clang version 17.*\nloopwright \d/,
    );
    expect(withClangs({ "clang-17": 17, clang: 18 }).stdout).toContain("version 18");
    expect(withClangs({ "clang-17": 17, mine: 15 }, { LOOPWRIGHT_CLANG: "mine" }).stdout).toContain("version 15");
    expect(withClangs({ "clang-18": 18, clang: "Apple clang version 17.0.0" }).stdout).toContain("Apple");
    expect(withClangs({ clang: "Apple clang version 14.0.3" }).status).toBe(0);
    expect(withClangs({ "clang.exe": 19, clang: 16 }).stdout).toContain("version 16");
    expect(withClangs({ "mine.exe": 19 }, { LOOPWRIGHT_CLANG: "mine" }).stdout).toContain("version 19");
  });

  it.each([
    [{}, {}, "there is no clang on PATH"],
    [{ clang: 14 }, {}, "is clang 14, which is too old"],
    [{ clang: 19 }, { LOOPWRIGHT_CLANG: "absent" }, "LOOPWRIGHT_CLANG is 'absent'"],
  ])("says what to install: %j %j", (versions, env, reason) => {
    const { status, stderr } = withClangs(versions, env);
    expect(status).toBe(1);
    expect(stderr).toContain(reason);
    expect(stderr).toContain("Install clang 15 or newer");
  });
});

describeWith(["clang-15", "clang-22"], "loopwright cc", () => {
  const { succeed, read, temporaryFiles } = project();
  const object = (command) => {
    succeed([...command, "-o", "out.o"]);
    return read("out.o");
  };

  it.each([
    ["clang-15", "-g"],
    ["clang-22", "-lw-parallel"],
  ])("builds a program with optimised loops under %s %s", (clang, flag) => {
    const line = `loopwright c++ -O3 ${flag} -lw-fatal-errors -Rpass=loopwright main.cpp -x c`;
    const { stderr } = succeed([...words(line), "m\u00fcltiply copy.c"], { env: { LOOPWRIGHT_CLANG: clang } });
    expect(stderr).toMatch(
      /^m\u00fcltiply copy\.c:2:3: remark: .*\[-Rpass=loopwright\]\n {2}for \(int i.*\)\n {2}\^$/ms,
    );
    expect(succeed(["./a.out"]).stdout).toBe(PRINTED);
    expect(temporaryFiles()).toEqual([]);
  });

  it("explains a nest that does nothing, at the path that was given", () => {
    const source = join(project().folder, "idle.c");
    const { stderr } = succeed([...words("lwcc -O2 -c -lw-fatal-errors -Rpass-missed=loopwright"), source]);
    expect(stderr).toContain(`${source}:2:3: remark: `);
    expect(stderr).toContain("[-Rpass-missed=loopwright]\n  for (int i");
  });

  it.each([
    ["a pipe", "@<(echo -S -o - -DTEXT=plain text.c)"],
    ["a no-break space", "@<(printf -- '-DTEXT=a\\302\\240b') -w -S -o - text.c"],
    ["Latin-1", "@<(printf -- '-DTEXT=caf\\351') -w -S -o - text.c"],
    ["UTF-16", "@wide.rsp -S -o - text.c"],
    ["Windows' quoting", "--rsp-quoting=windows @windows.rsp -S -o - text.c"],
  ])("reads a response file as clang does: %s", (_, line) => {
    const output = (compiler) => succeed(["bash", "-c", `${compiler} ${line}`]).stdout;
    expect(output("lwcc")).toBe(output("clang-22"));
  });

  it("keeps the bytes of names and arguments that are not UTF-8", () => {
    const line = `cp multiply.c $'\\xe9.c'; lwcc -O2 -g -S -o - -Rpass=loopwright -fdebug-compilation-dir=$'caf\\xe9' $'\\xe9.c'`;
    const { stdout, stderr } = succeed(["bash", "-c", line], { encoding: "latin1" });
    expect(stderr).toContain("loop nest optimised");
    expect(stdout).toContain("caf\\351");
  });

  it.each(["dynamic,8", "static,16"])("blames no loop of OpenMP's own under schedule(%s)", (schedule) => {
    const input = MULTIPLY.replace("\n", `\n#pragma omp parallel for schedule(${schedule})\n`);
    const line = "lwcc -O2 -g -fopenmp -c -Rpass=loopwright -Rpass-missed=loopwright -x c - -o out.o";
    const { stderr } = succeed(words(line), { input });
    expect(stderr.match(/remark: loop nest [\w ]+/g)).toEqual([expect.stringMatching(/nest optimised in \w+$/)]);
  });

  it("gives a nest's own verdict when its inner loops, tried alone, gain nothing either", () => {
    const input = `void scatter(int n, const int *to, float *restrict a, const float *restrict b) {
      for (int t = 0; t < n; t++) for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[to[j]] += b[i * n + j];
    }`;
    const { stderr } = succeed(words("lwcc -O2 -g -c -Rpass-missed=loopwright -x c - -o out.o"), { input });
    expect(stderr.match(/remark: [^:]*: [\w ]+/g)).toEqual([
      expect.stringMatching(/as written in \w+: it is already good$/),
    ]);
  });

  it.each([
    ["SIGINT", 0],
    ["SIGTERM", 0],
    ["SIGHUP", 1 << 20],
  ])("stops optimising at once on %s, with %i bytes of data for clang to start on", async (signal, bytes) => {
    const { folder, env, temporaryFiles } = project();
    const count = 200;
    const functions = Array.from({ length: count }, (_, at) => MULTIPLY.replace("multiply", `multiply${at}`));
    writeFileSync(join(folder, "many.c"), `${functions.join("")}const char data[] = "${"x".repeat(bytes)}";`);
    const child = spawn("lwcc", words("-O2 -g -c -Rpass=loopwright many.c"), { cwd: folder, env });
    let remarks = "";
    child.stderr.on("data", (chunk) => (remarks += chunk)).once("data", () => child.kill(signal));
    expect(await once(child, "close")).toEqual([null, signal]);
    expect(remarks.match(/remark:/g).length).toBeLessThan(count);
    expect(remarks).not.toContain("warning");
    expect(temporaryFiles()).toEqual([]);
  });

  it("gives the same object every time, and not clang's", () => {
    const ours = object(words("lwcc -O2 -c multiply.c"));
    expect(object(words("lwcc -O2 -c multiply.c -lw-only=multiply"))).toBe(ours);
    expect(object(words("clang-22 -O2 -c multiply.c"))).not.toBe(ours);
  });

  it.each([
    ["-O2 -c optnone.c", "optnone.c"],
    ["-O2 -c -lw-only=other multiply.c", "multiply.c"],
    ["@flags.rsp multiply.c", "multiply.c"],
    ["@wide-flags.rsp multiply.c", "multiply.c"],
    ["--rsp-quoting=windows @flags.rsp multiply.c", "multiply.c"],
  ])("gives clang's own object for %s", (line, source) => {
    expect(object(words(`lwcc ${line}`))).toBe(object(words(`clang-22 -O2 -c ${source}`)));
  });
});

describeWith(["clang-22", "make", "cmake", "ccache", "distcc", "distccd"], "build tools", () => {
  /** The object that `compiler` makes of multiply.c. */
  function compile({ succeed, read }, compiler) {
    succeed(words(`${compiler} -O2 -c multiply.c`));
    return read("multiply.o");
  }

  it("make -j builds with the two-word compilers", () => {
    const { succeed } = project();
    const { stderr } = succeed([
      "make",
      "-j2",
      "CC=loopwright cc",
      "CXX=loopwright c++",
      "CFLAGS=-O2 -Rpass=loopwright",
    ]);
    expect(stderr).toContain("[-Rpass=loopwright]");
    expect(succeed(["./app"]).stdout).toBe(PRINTED);
  });

  it("CMake takes the one-word compilers for clang", () => {
    const { succeed } = project({ CC: "lwcc", CXX: "lwc++", CFLAGS: "-Rpass=loopwright" });
    expect(succeed(words("cmake -B build -DCMAKE_BUILD_TYPE=Release")).stdout).toContain(
      "CXX compiler identification is Clang 22",
    );
    expect(succeed(words("cmake --build build")).stderr).toContain("[-Rpass=loopwright]");
    expect(succeed(["build/app"]).stdout).toBe(PRINTED);
  });

  it("ccache keeps our objects, and tells our flags apart", () => {
    const cached = project({ CCACHE_DIR: join(scratch, "ccache"), CCACHE_COMPILERCHECK: "lwcc --version" });
    const direct = compile(cached, "lwcc");
    expect([compile(cached, "ccache lwcc"), compile(cached, "ccache lwcc")]).toEqual([direct, direct]);
    expect(cached.succeed(words("ccache --print-stats")).stdout).toContain("direct_cache_hit\t1");
    expect(compile(cached, "ccache lwcc -lw-skip=multiply")).not.toBe(direct);
  });

  it.each([{}, { CCACHE_DEPEND: "1" }])("ccache notices the files that our flags name: %j", (mode) => {
    const cached = project({ CCACHE_DIR: join(scratch, "ccache"), CCACHE_COMPILERCHECK: "lwcc --version" });
    const schedules = join(cached.folder, "schedules");
    const build = (flag, env = mode) =>
      cached.attempt(words(`ccache lwcc -O2 -MD -c multiply.c ${flag}=schedules`), { env });
    for (let round = 0; round < 2; round++) {
      rmSync(schedules, { recursive: true, force: true });
      build("-lw-export-schedules", {});
      expect(readdirSync(schedules)).toHaveLength(1);
    }
    expect(build("-lw-import-schedules").status).toBe(0);
    const [name] = readdirSync(schedules);
    expect(cached.read("multiply.d")).toContain(name);
    writeFileSync(join(schedules, name), "[");
    expect(build("-lw-import-schedules").status).toBe(1);
  });

  it("distcc compiles on a server", async () => {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    await once(probe.close(), "close");
    const remote = project({
      DISTCC_HOSTS: `127.0.0.1:${port}`,
      DISTCC_FALLBACK: "0",
      DISTCC_DIR: scratch,
    });
    const list = join(remote.folder, "compilers");
    writeFileSync(list, `${join(bin, "lwcc")}\n`);
    // Started by root, the server becomes a user of its own.
    for (const folder of [scratch, remote.folder]) chmodSync(folder, 0o755);
    chmodSync(remote.env.TMPDIR, 0o1777);
    const flags = `--daemon --no-detach --log-stderr --verbose --jobs 1 --listen 127.0.0.1 --allow 127.0.0.1 --port ${port}`;
    const server = spawn("distccd", words(flags), { env: { ...remote.env, DISTCC_CMDLIST: list } });
    try {
      await new Promise((resolve, reject) => {
        server.stderr.on("data", (text) => text.includes("listening on") && resolve());
        server.on("exit", () => reject(new Error("distccd did not start")));
      });
      const object = compile(remote, "distcc lwcc");
      const skipped = compile(remote, "distcc lwcc --lw-skip=multiply");
      expect(object).not.toBe(skipped);
      expect(compile(remote, "distcc lwcc -lw-skip=multiply")).toBe(skipped);
      const exporting = words("distcc lwcc -O2 -c multiply.c -lw-export-schedules=schedules");
      expect(remote.attempt(exporting).stderr).toContain("needs the same flags and files");
      remote.succeed(exporting, { env: { DISTCC_FALLBACK: "1" } });
      expect(readdirSync(join(remote.folder, "schedules"))).toHaveLength(1);
    } finally {
      server.kill();
    }
  });
});
