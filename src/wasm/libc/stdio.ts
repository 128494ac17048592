/** <stdio.h>, for the three standard streams. A `FILE *` is its descriptor plus one. */

import type { Module } from "../../ir/index.ts";
import { argumentListOf } from "../lower/calls.ts";
import { alignUp } from "../memory.ts";
import { type Arguments, format } from "./format.ts";
import { type Library, type Process, toBytes, toText } from "./process.ts";

export const STREAMS = { stdin: 1, stdout: 2, stderr: 3 };
const EOF = -1;
const NEWLINE = 10;
const BUFFER_BYTES = 4096;

export class Streams {
  private pending = "";
  private input: Uint8Array = new Uint8Array(0);
  private position = 0;

  constructor(private readonly process: Process) {}

  /** Returns the number of bytes. */
  write(stream: number, text: string): number {
    if (stream === STREAMS.stderr) {
      this.flush();
      this.process.world.write("stderr", toBytes(text));
    } else {
      this.pending += text;
      if (this.pending.length >= BUFFER_BYTES || this.process.world.isInteractive) this.flush();
    }
    return text.length;
  }

  flush(): void {
    const { pending } = this;
    this.pending = "";
    if (pending !== "") this.process.world.write("stdout", toBytes(pending));
  }

  readByte(): number {
    if (this.position === this.input.length) {
      this.flush();
      this.input = this.process.world.read();
      this.position = 0;
    }
    return this.input.length === 0 ? EOF : this.input[this.position++];
  }

  /** Up to `limit` bytes, or through the first that is `last`. */
  read(limit: number, last = EOF): Uint8Array {
    const bytes: number[] = [];
    while (bytes.length < limit && bytes.at(-1) !== last) {
      const byte = this.readByte();
      if (byte === EOF) break;
      bytes.push(byte);
    }
    return Uint8Array.from(bytes);
  }
}

function argumentsAt(process: Process, start: number): Arguments {
  const { wordBytes } = process;
  let cursor = start;
  const next = (size: number): DataView => {
    const address = alignUp(cursor, Math.max(size, wordBytes));
    cursor = address + size;
    return process.data(address, size);
  };
  return {
    wordBits: 8 * wordBytes,
    integer: (bits) => (bits === 64 ? next(8).getBigInt64(0, true) : BigInt(next(4).getInt32(0, true))),
    double: () => next(8).getFloat64(0, true),
    string(limit): string | null {
      const address = next(wordBytes).getUint32(0, true);
      return address === 0 ? null : process.text(address, limit);
    },
  };
}

export function streamFunctions(process: Process, streams: Streams, module: Module): Library {
  const { size: listSize, cursor } = argumentListOf(module);
  // A `va_list` that is more than a pointer is passed by its address.
  const listed = (list: number): number => (listSize === process.wordBytes ? list : process.loadWord(list + cursor));
  const formatted = (template: number, rest: number): string =>
    format(process.text(template), argumentsAt(process, rest));
  const fprintf = (stream: number, template: number, rest: number): number =>
    streams.write(stream, formatted(template, rest));
  const snprintf = (target: number, size: number, template: number, rest: number): number => {
    const text = formatted(template, rest);
    if (size !== 0) process.putString(target, toBytes(size < 0 ? text : text.slice(0, size - 1)));
    return text.length;
  };
  const fputc = (byte: number, stream = STREAMS.stdout): number => {
    streams.write(stream, String.fromCharCode(byte & 255));
    return byte & 255;
  };
  const getchar = (): number => streams.readByte();
  return {
    printf: (template, rest) => fprintf(STREAMS.stdout, template, rest),
    fprintf,
    sprintf: (target, template, rest) => snprintf(target, -1, template, rest),
    snprintf,
    vprintf: (template, list) => fprintf(STREAMS.stdout, template, listed(list)),
    vfprintf: (stream, template, list) => fprintf(stream, template, listed(list)),
    vsprintf: (target, template, list) => snprintf(target, -1, template, listed(list)),
    vsnprintf: (target, size, template, list) => snprintf(target, size, template, listed(list)),
    puts: (text) => streams.write(STREAMS.stdout, `${process.text(text)}\n`),
    fputs: (text, stream) => Math.min(1, streams.write(stream, process.text(text))),
    putchar: fputc,
    putc: fputc,
    fputc,
    fwrite: (start, size, count, stream) => streams.write(stream, toText(process.view(start, size * count))) && count,
    fflush: () => streams.flush(),
    setbuf: () => 0,
    setvbuf: () => 0,
    getchar,
    getc: getchar,
    fgetc: getchar,
    fgets(target, size): number {
      const line = streams.read(size - 1, NEWLINE);
      return line.length === 0 && size > 1 ? 0 : process.putString(target, line);
    },
    fread(target, size, count): number {
      const bytes = streams.read(size * count);
      process.view(target, bytes.length).set(bytes);
      return size && Math.floor(bytes.length / size);
    },
  };
}
