/** Standard input, output and error. Node's streams for them take a fifth of its start-up to make, so they are a last resort. */
import { fstatSync, readSync, writeSync } from "node:fs";

const STDIN = 0;
const STDOUT = 1;
const STDERR = 2;

/** Waits out a pipe that another process has made non-blocking, and that is full or empty. Rethrows any other error. */
function waitForPipe(error: unknown): void {
  if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
}

/** Returns the number of bytes, which is 0 only at the end. */
export function readSomeStdin(target: Uint8Array): number {
  for (;;) {
    try {
      return readSync(STDIN, target);
    } catch (error) {
      waitForPipe(error);
    }
  }
}

export function readStdin(): Buffer {
  const chunks: Buffer[] = [];
  const scratch = Buffer.allocUnsafe(1 << 16);
  for (let length = readSomeStdin(scratch); length > 0; length = readSomeStdin(scratch))
    chunks.push(Buffer.from(scratch.subarray(0, length)));
  return Buffer.concat(chunks);
}

function writeAll(descriptor: number, chunk: string | Uint8Array): void {
  const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
  for (let offset = 0; offset < bytes.length; ) {
    try {
      offset += writeSync(descriptor, bytes, offset);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // The reader has all it wants, as in `loopwright opt big.ll | head`.
      if (code === "EPIPE" && descriptor === STDOUT) process.exit(0);
      if (code === "EPIPE") return;
      waitForPipe(error);
    }
  }
}

export function writeToStdout(chunk: string | Uint8Array): void {
  writeAll(STDOUT, chunk);
}

export function writeToStderr(chunk: string | Uint8Array): void {
  writeAll(STDERR, chunk);
}

export function stderrIsTerminal(): boolean {
  return fstatSync(STDERR).isCharacterDevice() && process.stderr.isTTY === true;
}

export function stderrHasColours(): boolean {
  return stderrIsTerminal() && process.stderr.hasColors();
}
