/** What the functions of the C library share: the running program's memory, and its view of the world. */
import type { Program } from "../compile.ts";

export interface World {
  /** `argv`, with the program's name first. */
  readonly args: readonly string[];
  readonly environment: Readonly<Record<string, string | undefined>>;
  /** Whether someone watches standard output, which is then not buffered. */
  readonly isInteractive: boolean;
  /** The next bytes of standard input; none at its end. */
  read(): Uint8Array;
  write(stream: "stdout" | "stderr", bytes: Uint8Array): void;
}

/** Arguments of any integer type arrive as numbers, and the result is converted to the declared type. */
export type Library = Record<string, (...args: number[]) => unknown>;

/** Unwinds the program, for `exit` and `abort`. */
export class Termination {
  constructor(readonly status: number) {}
}

export const toBytes = (text: string): Uint8Array => Uint8Array.from(text, (character) => character.charCodeAt(0));

/** So many arguments go into one call. */
const CHUNK_BYTES = 8192;

/** One character for each byte. */
export function toText(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + CHUNK_BYTES));
  return text;
}

/** The same on Linux, macOS and Windows. */
export const Errno = { ENOMEM: 12, EINVAL: 22, EDOM: 33, ERANGE: 34 };

/** How far past its end a match may have had to look: to tell `inf` from `infinity`. */
const LOOKAHEAD = 8;

export class Process {
  readonly exitHandlers: (() => void)[] = [];
  private cached = new Uint8Array(0);
  private readonly statics = new Map<string, number>();

  /** `program` is asked only once the program runs. */
  constructor(
    readonly world: World,
    readonly wordBytes: number,
    readonly program: () => Program,
  ) {}

  get bytes(): Uint8Array {
    // Growing the memory empties the older view.
    if (this.cached.length === 0) this.cached = new Uint8Array(this.program().memory.buffer);
    return this.cached;
  }

  /** Traps, as the program's own access would, if the range is not all in memory. */
  view(address: number, length: number): Uint8Array {
    const { bytes } = this;
    if (length < 0 || address < 0 || address + length > bytes.length)
      throw new WebAssembly.RuntimeError("memory access out of bounds");
    return bytes.subarray(address, address + length);
  }

  data(address: number, length: number): DataView {
    return new DataView(this.view(address, length).buffer, address, length);
  }

  loadWord(address: number): number {
    return this.data(address, 4).getUint32(0, true);
  }

  byteAt(address: number): number {
    const byte = this.bytes[address];
    if (byte === undefined) throw new WebAssembly.RuntimeError("memory access out of bounds");
    return byte;
  }

  /** A `size_t` whose top bit is set arrives as a negative number. */
  size(value: number): number {
    return value < 0 ? value + 2 ** (8 * this.wordBytes) : value;
  }

  get errnoAddress(): number {
    return this.static("errno", () => {
      const address = this.allocate(4);
      this.store(address, 0, 4);
      return address;
    });
  }

  /** Sets `errno`, and returns `result`. */
  fail<Result>(code: number, result: Result): Result {
    this.store(this.errnoAddress, code, 4);
    return result;
  }

  /** Stores a little-endian integer, by default as wide as a pointer. */
  store(address: number, value: number, size = this.wordBytes): void {
    const bytes = this.view(address, size);
    for (let index = 0, rest = BigInt(value); index < size; index++, rest >>= 8n) bytes[index] = Number(rest & 255n);
  }

  /** A C string without its terminator, cut off at `limit` bytes. */
  string(address: number, limit = Number.POSITIVE_INFINITY): Uint8Array {
    const rest = this.bytes.subarray(address, address + this.size(limit));
    const length = rest.indexOf(0);
    return length >= 0 ? rest.subarray(0, length) : this.view(address, limit);
  }

  text(address: number, limit?: number): string {
    return toText(this.string(address, limit));
  }

  /** Matches at the start of a C string, in time for the match alone: a long text is often read number by number. */
  match(address: number, pattern: RegExp): RegExpExecArray | null {
    for (let limit = 4 * LOOKAHEAD; ; limit *= 2) {
      const text = this.text(address, limit);
      const match = pattern.exec(text);
      if (text.length < limit || (match?.[0].length ?? 0) + LOOKAHEAD < limit) return match;
    }
  }

  putString(address: number, bytes: Uint8Array): number {
    const target = this.view(address, bytes.length + 1);
    target.set(bytes);
    target[bytes.length] = 0;
    return address;
  }

  allocate(size: number, align?: number): number {
    return this.program().heap.allocate(this.size(size), align);
  }

  /** `bytes` must not lie in the memory, which may move. */
  newString(bytes: Uint8Array): number {
    const address = this.allocate(bytes.length + 1);
    return address && this.putString(address, bytes);
  }

  /** The address of something that the library makes once. */
  static(name: string, make: () => number): number {
    const address = this.statics.get(name) ?? make();
    this.statics.set(name, address);
    return address;
  }

  /** Calls a function pointer with pointers. */
  call(pointer: number, ...args: number[]): number {
    const { table } = this.program();
    const fn = pointer < table.length ? table.get(pointer) : null;
    if (fn === null) throw new WebAssembly.RuntimeError("a call through a pointer that is no function's");
    return fn(...(this.wordBytes === 8 ? args.map(BigInt) : args));
  }
}
