/** A user's project in a scratch folder, with the built package installed. */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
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

  loopwright(...args) {
    return this.node(join(root, "dist/loopwright.js"), ...args);
  }
}

/** Code that counts the instances of kernels in `globalThis.instances`. */
export const COUNT_INSTANCES = `globalThis.instances = 0;
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) { super(module, imports); if (this.exports.kernel) globalThis.instances++; }
};`;
