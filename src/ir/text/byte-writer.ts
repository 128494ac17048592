/** Gathers text as UTF-8, and hands it on in pieces. Joining strings would allocate for each part, and then copy it twice. */

const FIRST_CAPACITY = 1 << 10;
/** A piece stays in the cache while it is written. */
const LAST_CAPACITY = 1 << 16;
/** Beyond this many characters, a call of the encoder is quicker than a loop. */
const SHORT = 48;
const MAX_BYTES_PER_CHARACTER = 3;

const encoder = new TextEncoder();

/** ASCII that is written again and again: its length, and then its bytes, four to a number. More may follow. */
export type Packed = readonly number[];

/** Adds the part of `text` from `start` to `end` to a list. */
export function pack(text: string, list: number[] = [], start = 0, end = text.length): number[] {
  list.push(end - start);
  for (let at = start; at < end; at += 4) {
    let cell = 0;
    for (let index = Math.min(at + 4, end) - 1; index >= at; index--) cell = (cell << 8) | text.charCodeAt(index);
    list.push(cell);
  }
  return list;
}

export class ByteWriter {
  private bytes = new Uint8Array(FIRST_CAPACITY);
  private view = new DataView(this.bytes.buffer);
  private length = 0;

  /** Each piece ends with a whole character, and is the sink's to keep. */
  constructor(private readonly sink: (piece: Uint8Array) => void) {}

  write(text: string): void {
    const { bytes, length } = this;
    let index = 0;
    if (text.length <= SHORT && length + SHORT <= bytes.length)
      for (; index < text.length; index++) {
        const code = text.charCodeAt(index);
        if (code >= 0x80) break;
        bytes[length + index] = code;
      }
    if (index === text.length) this.length = length + index;
    else this.encode(text);
  }

  /** Writes the text that starts at this index of `packed`, and gives the index after it. */
  copy(packed: Packed, start: number): number {
    const size = packed[start];
    const end = start + 1 + ((size + 3) >> 2);
    if (this.length + size + 3 > this.bytes.length) this.makeRoom(size + 3);
    const { view } = this;
    for (let cell = start + 1, at = this.length; cell < end; cell++, at += 4) view.setInt32(at, packed[cell], true);
    this.length += size;
    return end;
  }

  flush(): void {
    if (this.length > 0) this.sink(this.bytes.slice(0, this.length));
    this.length = 0;
  }

  private encode(text: string): void {
    const most = MAX_BYTES_PER_CHARACTER * text.length;
    if (most > LAST_CAPACITY) {
      this.flush();
      this.sink(encoder.encode(text));
      return;
    }
    if (this.length + most + SHORT > this.bytes.length) this.makeRoom(most + SHORT);
    this.length += encoder.encodeInto(text, this.bytes.subarray(this.length)).written;
  }

  private makeRoom(size: number): void {
    this.flush();
    const capacity = Math.max(size, Math.min(8 * this.bytes.length, LAST_CAPACITY));
    if (capacity <= this.bytes.length) return;
    this.bytes = new Uint8Array(capacity);
    this.view = new DataView(this.bytes.buffer);
  }
}
