/** A user's project in a scratch folder, with the built package installed. */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, vi } from "vitest";
import { root } from "../helpers/oracles.ts";

export const TSX = pathToFileURL(join(root, "node_modules/tsx/dist/loader.mjs")).href;

export class Project {
  readonly folder: string;

  constructor(scratch, files) {
    this.folder = mkdtempSync(join(scratch, "café "));
    mkdirSync(this.path("node_modules"));
    symlinkSync(root, this.path("node_modules/loopwright"));
    this.write({ "package.json": "{}", ...files });
  }

  path(name) {
    return join(this.folder, name);
  }

  write(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), text);
    }
  }

  /** `LOOPWRIGHT_TEST_NODE` names another version of Node to run. */
  node(...args) {
    const env = { ...process.env, LOOPWRIGHT_CACHE: this.path("cache") };
    return spawnSync(process.env.LOOPWRIGHT_TEST_NODE ?? process.execPath, args, {
      cwd: this.folder,
      env,
      encoding: "utf8",
    });
  }

  /** The files of variants, once no process is compiling any more. */
  async cached() {
    const files = () => readdirSync(this.path("cache/kernels"), { recursive: true });
    await vi.waitFor(() => expect(files().join()).not.toMatch(/claim/), { timeout: 50_000 });
    return files().filter((file) => /\/[\da-f]{8}$/.test(file));
  }

  loopwright(...args) {
    return this.node(join(root, "dist/loopwright.js"), ...args);
  }
}

/** Code that counts the instances of kernels in `globalThis.instances`. */
export const COUNT_INSTANCES = `globalThis.instances = 0;
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) { super(module, imports); if (this.exports.kernel) globalThis.instances++; }
};`;
