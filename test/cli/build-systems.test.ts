import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, root, scratchFolder } from "../helpers/oracles.ts";

describeWith(["clang-22", "meson", "autoconf", "make"], "the manual's commands for other build systems", () => {
  const scratch = scratchFolder();
  const bin = join(scratch, "bin");
  mkdirSync(bin);
  for (const name of ["lwcc", "lwc++"]) symlinkSync(join(dirname(loopwright), `${name}.cjs`), join(bin, name));
  const files = {
    "product.c": readFileSync(join(root, "examples/product.c")),
    "main.c": readFileSync(join(root, "examples/time-product.c")),
    "meson.build": "project('app', 'c')\nexecutable('app', 'main.c', 'product.c')\n",
    "configure.ac": "AC_INIT([app], [1])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.in": "app: main.c product.c\n\t@CC@ @CFLAGS@ main.c product.c -o app\n",
  };
  const PATH = [bin, dirname(process.execPath), process.env.PATH].join(delimiter);
  const manual = readFileSync(join(root, "docs/c-and-cpp.md"), "utf8");

  it.each([
    ["Meson", "true", "build/app"],
    ["Autotools", "autoconf", "./app"],
  ])("%s", (heading, preparation, program) => {
    const [, commands] = new RegExp(`^## ${heading}\n.*?\`\`\`sh\n(.*?)\`\`\``, "ms").exec(manual);
    const { succeed, read } = projectIn(scratch, files, { PATH, LOOPWRIGHT_CLANG: "clang-22" });
    succeed(["sh", "-ec", `${preparation}\n${commands}`]);
    expect(read(program)).toContain("product.fast");
    expect(succeed([program, "40"]).stdout).toMatch(/ [0-9a-f]{16}\n/);
  });
});
