/** Gathers text as UTF-8, and hands it on in pieces. Joining strings would allocate for each part, and then copy it twice. */

const FIRST_CAPACITY = 1 << 10;
/** A piece stays in the cache while it is written. */
const LAST_CAPACITY = 1 << 16;
/** Beyond this many characters, a call of the encoder is quicker than a loop. */
const SHORT = 48;
const MAX_BYTES_PER_CHARACTER = 3;

const encoder = new TextEncoder();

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

  /** Writes what `TextPool` holds at `start`, and says where the next entry is. */
  copy(cells: Int32Array, start: number): number {
    const size = cells[start];
    const end = start + 1 + ((size + 3) >> 2);
    if (this.length + size + 3 > this.bytes.length) this.makeRoom(size + 3);
    const { view } = this;
    for (let cell = start + 1, at = this.length; cell < end; cell++, at += 4) view.setInt32(at, cells[cell], true);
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

/** Texts that are written again and again, side by side: each is its number of bytes, and then those, four to a cell. */
export class TextPool {
  cells: Int32Array = new Int32Array(0);
  size = 0;

  addNumber(number: number): void {
    this.reserve(1);
    this.cells[this.size++] = number;
  }

  /** Adds the part of `text` from `start` to `end`, which must be ASCII. */
  addText(text: string, start: number, end: number): void {
    this.reserve(2 + ((end - start) >> 2));
    const { cells } = this;
    cells[this.size++] = end - start;
    for (let index = 0; index < end - start; index++)
      cells[this.size + (index >> 2)] |= text.charCodeAt(start + index) << (8 * (index & 3));
    this.size += (end - start + 3) >> 2;
  }

  private reserve(count: number): void {
    if (this.size + count <= this.cells.length) return;
    const cells = new Int32Array(4 * (this.size + count));
    cells.set(this.cells);
    this.cells = cells;
  }
}
