/** Node's modules, without an import that a bundler for browsers would stumble over. */
import type * as childProcess from "node:child_process";
import type * as fs from "node:fs";
import type * as inspector from "node:inspector";
import type * as os from "node:os";
import type * as path from "node:path";
import type * as timers from "node:timers";
import type * as url from "node:url";
import type * as v8 from "node:v8";
import type * as vm from "node:vm";
import type * as workerThreads from "node:worker_threads";
import type * as zlib from "node:zlib";

interface Modules {
  child_process: typeof childProcess;
  fs: typeof fs;
  inspector: typeof inspector;
  os: typeof os;
  path: typeof path;
  /** The global ones may be those of jsdom or Electron, which have no `unref`. */
  timers: typeof timers;
  url: typeof url;
  v8: typeof v8;
  vm: typeof vm;
  worker_threads: typeof workerThreads;
  zlib: typeof zlib;
}

/** From Node 20.16 on. */
export const isNode = (): boolean => typeof globalThis.process?.getBuiltinModule === "function";

export const builtin = <Name extends keyof Modules>(name: Name): Modules[Name] =>
  process.getBuiltinModule(name) as Modules[Name];

/** Under `loopwright tune`. */
export const isProfiling = (): boolean => isNode() && Boolean(process.env.LOOPWRIGHT_PROFILE);

/** How to start another Node, without this one's preloads. Throws in an app that embeds Node, which would itself be started again. */
export function nodeProgram(): { path: string; options: childProcess.CommonOptions } {
  const { dir, name } = builtin("path").parse(process.execPath);
  if (!/^node(js)?$/.test(name)) throw new Error("this program is not Node");
  return {
    path: process.execPath,
    options: { cwd: dir, env: { ...process.env, NODE_OPTIONS: "" }, windowsHide: true },
  };
}
