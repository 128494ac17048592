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

  /** Fills `target`, or stops after the first byte that is `last`. Returns the number of bytes. */
  read(target: Uint8Array, last = EOF): number {
    let count = 0;
    while (count < target.length) {
      const byte = this.readByte();
      if (byte === EOF) break;
      target[count++] = byte;
      if (byte === last) break;
    }
    return count;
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
  const pointer = (): number => next(wordBytes).getUint32(0, true);
  return {
    wordBits: 8 * wordBytes,
    integer: (bits) => (bits === 64 ? next(8).getBigInt64(0, true) : BigInt(next(4).getInt32(0, true))),
    double(): [number, boolean] {
      const bytes = next(8);
      return [bytes.getFloat64(0, true), bytes.getInt8(7) < 0];
    },
    string(limit, isWide): string | null {
      const address = pointer();
      if (address === 0 || !isWide) return address === 0 ? null : process.text(address, limit);
      let text = "";
      for (let at = address; text.length < limit && process.loadWord(at) !== 0; at += 4)
        text += String.fromCharCode(Math.min(process.loadWord(at), 0xffff));
      return text;
    },
    store: (value, bits) => process.store(pointer(), value, bits / 8),
    seek(position): void {
      // Otherwise where one lies depends on the types of all before it.
      if (wordBytes !== 8) throw new WebAssembly.RuntimeError("printf's numbered arguments need 64-bit pointers");
      cursor = start + 8 * (position - 1);
    },
  };
}

export function streamFunctions(process: Process, streams: Streams, module: Module): Library {
  const { size: listSize, cursor } = argumentListOf(module);
  // A `va_list` that is more than a pointer is passed by its address.
  const listed = (list: number): number => (listSize === process.wordBytes ? list : process.loadWord(list + cursor));
  const formatted = (template: number, rest: number): string | undefined =>
    format(process.text(template), argumentsAt(process, rest));
  const fprintf = (stream: number, template: number, rest: number): number => {
    const text = formatted(template, rest);
    return text === undefined ? EOF : streams.write(stream, text);
  };
  const snprintf = (target: number, size: number, template: number, rest: number): number => {
    const text = formatted(template, rest);
    if (size !== 0) process.putString(target, toBytes(text?.slice(0, process.size(size) - 1) ?? ""));
    return text?.length ?? EOF;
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
    fputs: (text, stream) => streams.write(stream, process.text(text)),
    putchar: fputc,
    putc: fputc,
    fputc,
    fwrite(start, size, count, stream): number {
      const bytes = process.view(start, size * count);
      // In pieces, since it may be longer than a string can be.
      for (let at = 0; at < bytes.length; at += 16 * BUFFER_BYTES)
        streams.write(stream, toText(bytes.subarray(at, at + 16 * BUFFER_BYTES)));
      return size && count;
    },
    fflush: () => streams.flush(),
    setbuf: () => 0,
    setvbuf: () => 0,
    getchar,
    getc: getchar,
    fgetc: getchar,
    fgets(target, size): number {
      const count = streams.read(process.view(target, Math.max(size - 1, 0)), NEWLINE);
      if (count === 0 && size !== 1) return 0;
      process.store(target + count, 0, 1);
      return target;
    },
    fread: (target, size, count) => size && Math.floor(streams.read(process.view(target, size * count)) / size),
  };
}
