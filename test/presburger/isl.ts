import { execFileSync } from "node:child_process";
import { join } from "node:path";

export const ISL_NEEDS = ["clang-22", "/usr/include/isl/set.h"];

/** Compiles isl-sets.c into `folder`. The result answers a batch of `[operation, ...operands]`. */
export function buildIsl(source: string, folder: string) {
  const program = join(folder, "isl-sets");
  execFileSync("clang-22", ["-O1", source, "-o", program, "-lisl"]);
  return (requests: readonly (readonly string[])[], runs = 1) => {
    const input = requests.map((request) => `${request.join("\t")}\n`).join("");
    const lines = execFileSync(program, [String(runs)], { input, encoding: "utf8", maxBuffer: 1 << 30 }).split("\n");
    return requests.map((_, i) => {
      const [nanoseconds, text] = lines[i].split("\t");
      return { nanoseconds: Number(nanoseconds), text };
    });
  };
}
