import {
  chmodSync,
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { InputError, LocatedError, locate } from "../support/located-error.ts";
import { readStdin, writeToStdout } from "../toolchain/streams.ts";

/** Hands the output to `write` piece by piece, so that it need not fit in one string. */
export type Content = (write: (chunk: string | Uint8Array) => void) => void;

/** A system error in the user's terms: `cannot read 'a.ll': no such file or directory`. */
function explain(error: unknown, action: string): unknown {
  const { errno, code, message } = error as NodeJS.ErrnoException;
  if (code === undefined) return error;
  return new InputError(`cannot ${action}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? message}`);
}

/** The bytes of a file, or of standard input for "-". */
export function readInput(path: string): Buffer {
  try {
    return path === "-" ? readStdin() : readFileSync(path);
  } catch (error) {
    throw explain(error, `read '${path}'`);
  }
}

export function listFolder(path: string): string[] {
  try {
    return readdirSync(path);
  } catch (error) {
    throw explain(error, `read the folder '${path}'`);
  }
}

export function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    throw explain(error, `make the folder '${path}'`);
  }
}

export function readJson(path: string): unknown {
  const text = new TextDecoder().decode(readInput(path));
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /at position (\d+)/.exec(String(error))?.[1];
    if (position === undefined) throw new InputError(`'${path}' is not JSON`);
    throw new LocatedError("this is not JSON", locate(path, text, Number(position)));
  }
}

/** Writes to a file, or to standard output for "-". An existing file is replaced only once the new one is whole. */
export function writeOutput(path: string, content: Content): void {
  try {
    if (path === "-") {
      content(writeToStdout);
      return;
    }
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) writeChunks(path, content);
    else replaceFile(existing ? realpathSync(path) : path, content, existing?.mode);
  } catch (error) {
    throw explain(error, path === "-" ? "write to standard output" : `write '${path}'`);
  }
}

function replaceFile(path: string, content: Content, mode: number | undefined): void {
  const draft = join(dirname(path), `.loopwright-${process.pid}.tmp`);
  try {
    writeChunks(draft, content);
    if (mode !== undefined) chmodSync(draft, mode);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

function writeChunks(path: string, content: Content): void {
  const file = openSync(path, "w");
  try {
    content((chunk) => writeFileSync(file, chunk));
  } finally {
    closeSync(file);
  }
}
