import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { LocatedError, parseModule, printModule, verifyModule } from "../../src/index.ts";
import { run, shared } from "../helpers/oracles.ts";

export const input = (name: string) => fileURLToPath(new URL(`inputs/${name}`, import.meta.url));
export const everything = readFileSync(input("everything.ll"), "utf8");

export function read(text, options = {}) {
  const module = parseModule(text, { file: "in.ll", ...options });
  verifyModule(module);
  return module;
}

export const reprint = (text) => printModule(read(text));

/** The located error that reading and verifying gives, or null. Any other error is thrown. */
export function errorIn(text) {
  try {
    read(text);
    return null;
  } catch (error) {
    if (error instanceof LocatedError) return error;
    throw error;
  }
}

/** What `opt -S` prints, without the comments that depend on the order of use lists. */
export function normalised(text, ...args) {
  return run("opt-22", ["-S", ...args], { input: Buffer.from(text), encoding: "latin1" }).replace(
    / *; preds = .*/g,
    "",
  );
}

export function llvmTests(...folders) {
  return folders.flatMap((folder) => {
    const root = join(shared, "llvm-tests", folder);
    const names = readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".ll"));
    return names.sort().map((name) => ({ name: join(folder, name), bytes: readFileSync(join(root, name)) }));
  });
}
