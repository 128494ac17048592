/** Reading and making a project's record of its kernels. Outside the file, ids hold whole paths. */
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import {
  type Kernels,
  parseRecord,
  RECORD_FILE,
  type RecordedKernel,
  recordText,
  type Timing,
  withIds,
} from "../js/build/record.ts";

/** A function's path may have a `#` too, but only after a dot. */
export function splitId(id: string): [file: string, path: string] {
  const at = id.search(/(?<=\.[cm]?[jt]sx?)#/);
  return at < 0 ? [id, ""] : [id.slice(0, at), id.slice(at)];
}

/** The record in a folder, or in the nearest one above it. */
export function findRecord(folder: string): string | undefined {
  const file = join(folder, RECORD_FILE);
  return existsSync(file) ? file : dirname(folder) === folder ? undefined : findRecord(dirname(folder));
}

export function readRecord(file: string): Kernels {
  const root = realpathSync(dirname(file));
  return withIds(parseRecord(new TextDecoder().decode(readFileSync(file)), file), (id) => {
    const [module, path] = splitId(id);
    return resolve(root, module) + path;
  });
}

/** One figure is enough to choose by, and keeps the noise of each run out of the file's history. */
const rounded = (times: (number | undefined)[]): number | undefined => {
  const best = Math.min(...times.map((time) => time ?? Infinity));
  return best < Infinity ? Number(best.toPrecision(1)) : undefined;
};

function merged(parts: readonly RecordedKernel[]): RecordedKernel {
  const calls = new Map(parts.flatMap((part) => part.calls).map((call) => [JSON.stringify(call), call]));
  const all = parts.flatMap((part) => part.timings).sort(({ bits: a }, { bits: b }) => a[0] - b[0] || a[1] - b[1]);
  const timings = [...new Set(all.map(({ bits }) => String(bits)))].map((key): Timing => {
    const own = all.filter(({ bits }) => String(bits) === key);
    const [milliseconds, compiledMilliseconds] = [
      own.map((one) => one.milliseconds),
      own.map((one) => one.compiledMilliseconds),
    ].map(rounded);
    return { bits: own[0].bits, milliseconds, compiledMilliseconds };
  });
  return { calls: [...calls.keys()].sort().flatMap((key) => calls.get(key) ?? []), timings };
}

/** The new text of a record, given what each process has seen. Kernels that none of them met stay as they were. */
export function updatedRecord(file: string, seen: readonly Kernels[]): string {
  const kernels = existsSync(file) ? readRecord(file) : {};
  for (const id of new Set(seen.flatMap(Object.keys))) kernels[id] = merged(seen.flatMap((part) => part[id] ?? []));
  const root = realpathSync(dirname(file));
  return recordText(
    withIds(kernels, (id) => {
      const [module, path] = splitId(id);
      return relative(root, module).replaceAll(sep, "/") + path;
    }),
  );
}
