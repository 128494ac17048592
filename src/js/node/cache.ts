/**
 * Compiled code on disk: a folder for each kernel, with a file for each variant and one of timings. Files appear whole,
 * by renaming, so processes may share it. Whatever cannot be read or written is passed over.
 */
import { hashOf } from "../../support/hash.ts";
import type { Times } from "../runtime/pace.ts";
import type { Stored } from "../runtime/variant.ts";
import { builtin } from "./builtin.ts";

/** The build puts a digest of all the sources here. Straight from those there is none, and no cache. */
declare const LOOPWRIGHT_BUILD: string | undefined;

const FORMAT = 1;
const TIMES = "times.json";
const CLAIM = "claim";
/** In milliseconds, above what any compiling takes. */
const CLAIM_TIME = 60_000;
const MAX_KERNELS = 1000;
const MAX_VARIANTS = 16;

/** Each file holds its whole key, so a collision only shares a folder. Loading `node:crypto` takes longer. */
function digestOf(text: string): string {
  return hashOf(text).toString(16).padStart(8, "0");
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** The newest first. */
function filesIn(folder: string): string[] {
  const fs = builtin("fs");
  const files = (attempt(() => fs.readdirSync(folder)) ?? [])
    .filter((name) => /^[\da-f]{8}$/.test(name))
    .map((name) => `${folder}/${name}`);
  const ages = new Map(files.map((file) => [file, attempt(() => fs.statSync(file).mtimeMs) ?? 0]));
  return files.sort((a, b) => (ages.get(b) ?? 0) - (ages.get(a) ?? 0));
}

function prune(folder: string, most: number): void {
  for (const file of filesIn(folder).slice(most)) attempt(() => builtin("fs").rmSync(file, { recursive: true }));
}

export class Cache {
  private readonly folder: string;

  /** Its arguments are plain, so that a worker can make the same one. */
  constructor(
    readonly root: string,
    readonly key: string,
  ) {
    this.folder = `${root}/${digestOf(key)}`;
  }

  /** Undefined where there is to be none. Code depends on the engine too, whose `Math` it was checked against. */
  static of(identity: string): Cache | undefined {
    const { env, versions, arch } = process;
    if (typeof LOOPWRIGHT_BUILD !== "string" || env.LOOPWRIGHT_CACHE === "off") return undefined;
    const base = (): string =>
      `${env.XDG_CACHE_HOME || env.LOCALAPPDATA || `${builtin("os").homedir()}/.cache`}/loopwright`;
    const key = [FORMAT, LOOPWRIGHT_BUILD, JSON.stringify(versions), arch, identity].join("\n");
    return attempt(() => new Cache(builtin("path").resolve(env.LOOPWRIGHT_CACHE || base(), "kernels"), key));
  }

  /** Makes its folder, and tells whether that can be written to. */
  open(): boolean {
    const fs = builtin("fs");
    const isOpen = attempt(() => {
      fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      fs.accessSync(this.folder, fs.constants.W_OK);
      return true;
    });
    return isOpen ?? false;
  }

  /** Whether it can be written to, and no other process is compiling for it, as when a script is run many times in a row. */
  get isFree(): boolean {
    const since = attempt(() => builtin("fs").statSync(`${this.folder}/${CLAIM}`).mtimeMs) ?? 0;
    return Math.abs(Date.now() - since) > CLAIM_TIME && this.open();
  }

  /** Tells whether it was free. */
  claim(): boolean {
    const { isFree } = this;
    if (isFree) this.write(CLAIM, "");
    return isFree;
  }

  release(): void {
    attempt(() => builtin("fs").rmSync(`${this.folder}/${CLAIM}`));
  }

  private write(name: string, contents: string | Uint8Array): void {
    const fs = builtin("fs");
    const temporary = `${this.folder}/${process.pid}-${builtin("worker_threads").threadId}.tmp`;
    attempt(() => {
      fs.writeFileSync(temporary, contents);
      fs.renameSync(temporary, `${this.folder}/${name}`);
    });
    attempt(() => fs.rmSync(temporary, { force: true }));
  }

  /** The newest first. gzip's checksum finds damage. */
  variants(): Stored[] {
    return filesIn(this.folder).flatMap((file) => {
      const entry = attempt(() => JSON.parse(builtin("zlib").gunzipSync(builtin("fs").readFileSync(file)).toString()));
      return entry?.key === this.key ? [entry.variant] : [];
    });
  }

  /** Into a folder that is open, so one that has been deleted stays so. The call that it was compiled for is not kept: its values are the user's data. */
  add(variant: Stored): void {
    this.write(digestOf(JSON.stringify(variant)), builtin("zlib").gzipSync(JSON.stringify({ key: this.key, variant })));
    prune(this.folder, MAX_VARIANTS);
    prune(this.root, MAX_KERNELS);
  }

  /** By size class. */
  times(): Map<number, Times> {
    const isTimes = (times: unknown): boolean =>
      Array.isArray(times) && times.length > 0 && times.every((time) => time >= 0);
    const read = (): [number, Times][] => JSON.parse(builtin("fs").readFileSync(`${this.folder}/${TIMES}`, "utf8"));
    return attempt(() => new Map(read().filter(([, times]) => isTimes(times)))) ?? new Map();
  }

  setTimes(times: ReadonlyMap<number, Times>): void {
    this.write(TIMES, JSON.stringify([...times]));
  }
}
