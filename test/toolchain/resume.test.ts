import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, root, scratchFolder } from "../helpers/oracles.ts";

const FILES = {
  "sample.cpp": readFileSync(join(root, "test/ir/inputs/sample.cpp")),
  "frame.cpp": "void use(char *);\ndouble f(double x) { int unused; char big[999]; use(big); x *= x; return x + 1; }\n",
  "logging-clang": '#!/bin/sh\necho "$*" >> runs\nexec "$REAL_CLANG" "$@"\n',
};

describeWith(["clang-15", "clang-19", "clang-22"], "C++ in which nothing is optimised", () => {
  const scratch = scratchFolder();

  it.each([
    ["clang-15", "-O2 -g sample.cpp", "once"],
    ["clang-19", "-O3 -fPIC -std=c++20 sample.cpp", "once"],
    ["clang-22", "-O3 -g -march=native -ffunction-sections sample.cpp", "once"],
    ["clang-22", "-O2 -Wall frame.cpp", "once"],
    ["clang-22", "-O2 -Wall -Wframe-larger-than=100 frame.cpp", "twice"],
    ["clang-22", "-O2 -march=native -ffp-contract=fast frame.cpp", "twice"],
  ])("gives the results of %s %s, and is parsed %s", (clang, line, parsed) => {
    const environment = { LOOPWRIGHT_CLANG: "./logging-clang", REAL_CLANG: clang };
    const { succeed, read, folder } = projectIn(scratch, FILES, environment);
    chmodSync(join(folder, "logging-clang"), 0o755);
    const observe = (compiler: string[]) => {
      const { stderr } = succeed([...compiler, "-c", "-MD", "-o", "out.o", ...line.split(" ")]);
      return [stderr, read("out.d"), read("out.o")];
    };
    expect(observe([process.execPath, loopwright, "c++", "-lw-fatal-errors"])).toEqual(
      observe([clang, "--driver-mode=g++"]),
    );
    const plainRuns = read("runs").match(/^(?!-###)./gm) ?? [];
    expect(plainRuns).toHaveLength(parsed === "once" ? 0 : 1);
  });
});
