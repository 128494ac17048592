import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, describe, it } from "vitest";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const shared = process.env.LOOPWRIGHT_OUTSIDE_TESTS ?? join(root, "..", "shared");
/** The built command, to be run by `process.execPath`. */
export const loopwright = join(root, "dist", "loopwright.js");
/** Where `.ci/run` puts it. Its own default target has no system headers or libraries. */
export const clang23 = join(homedir(), ".cache/loopwright-ci/llvm-23/bin/clang-23");

/** A need is a program on PATH, an absolute path, or "shared" for the folder of outside test files. */
function isPresent(need: string) {
  if (need === "shared") return existsSync(shared);
  if (need.startsWith("/")) return existsSync(need);
  return (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, need)));
}

/** A suite that is skipped, saying why, when something it needs is missing. Under CI it fails instead. */
export function describeWith(needs: string[], title: string, body: () => void) {
  const missing = needs.filter((need) => !isPresent(need)).join(", ");
  if (missing === "") describe(title, body);
  else if (process.env.CI === "true")
    it(title, () => {
      throw new Error(`CI needs ${missing}`);
    });
  else {
    console.warn(`skipped "${title}": needs ${missing}`);
    it.skip(`${title} (needs ${missing})`, body);
  }
}

/** A folder that is removed after the enclosing suite. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "loopwright-test-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The standard output of a program that must succeed. */
export function run(program: string, args: string[], options = {}) {
  return execFileSync(program, args, { encoding: "utf8", maxBuffer: 1 << 30, stdio: "pipe", ...options });
}
