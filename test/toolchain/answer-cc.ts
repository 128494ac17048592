// A compiler for the tests of the replay. It rewrites every module, turning the constant 41041 into $ANSWER if set.
// An empty $ANSWER leaves modules as they are.
import { writeFileSync } from "node:fs";
import { driveClang } from "../../src/toolchain/drive-clang.ts";
import { CLANG } from "../../src/toolchain/find-compiler.ts";

const status = await driveClang(CLANG, process.argv.slice(2), {
  needsOpenMP: process.env.NEEDS_OPENMP !== undefined,
  async rewrite({ ir }) {
    if (process.env.PAUSE) await new Promise((resolve) => setTimeout(resolve, 60_000, writeFileSync(1, "paused")));
    if (process.env.ANSWER === "") return undefined;
    const text = ir.toString().replaceAll("41041", process.env.ANSWER ?? "41041");
    return { ir: Buffer.from(text), restrain: async () => undefined };
  },
  rejected: (diagnostics) => console.error(`rejected: ${diagnostics}`),
});
process.exitCode = status;
