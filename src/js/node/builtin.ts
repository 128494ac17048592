/** Node's modules, without an import that a bundler for browsers would stumble over. */
import type * as childProcess from "node:child_process";
import type * as fs from "node:fs";
import type * as inspector from "node:inspector";
import type * as os from "node:os";
import type * as path from "node:path";
import type * as timers from "node:timers";
import type * as url from "node:url";
import type * as v8 from "node:v8";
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
  worker_threads: typeof workerThreads;
  zlib: typeof zlib;
}

/** From Node 20.16 on. */
export const isNode = (): boolean => typeof globalThis.process?.getBuiltinModule === "function";

export const builtin = <Name extends keyof Modules>(name: Name): Modules[Name] =>
  process.getBuiltinModule(name) as Modules[Name];

/** Under `loopwright tune`. */
export const isProfiling = (): boolean => isNode() && Boolean(process.env.LOOPWRIGHT_PROFILE);
