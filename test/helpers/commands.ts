import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** A new folder in `parent` that holds `files`, and runs programs there with a temporary folder of their own. */
export function projectIn(parent: string, files: Record<string, string | Uint8Array> = {}, environment = {}) {
  const folder = mkdtempSync(join(parent, "project "));
  const temporary = join(folder, "tmp");
  mkdirSync(temporary);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const env = { ...process.env, TMPDIR: temporary, ...environment };
  /** The outcome of a program that may fail. */
  const attempt = ([program, ...args]: string[], options = {}) => {
    const result = spawnSync(program, args, {
      cwd: folder,
      encoding: "utf8",
      ...options,
      env: { ...env, ...options.env },
    });
    if (result.error) throw result.error;
    return { status: result.status, stdout: result.stdout, stderr: result.stderr };
  };
  const succeed = (command: string[], options = {}) => {
    const result = attempt(command, options);
    if (result.status !== 0) throw new Error(`${command.join(" ")} failed:\n${result.stdout}${result.stderr}`);
    return result;
  };
  return {
    folder,
    env,
    attempt,
    succeed,
    read: (name: string) => readFileSync(join(folder, name), "latin1"),
    temporaryFiles: () => readdirSync(temporary),
  };
}
