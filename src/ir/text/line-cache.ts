/** Remembers something about lines of text, each given as a short list of 32-bit cells. Its memory is bounded. */
export const MAX_CELLS = 512;
const MAX_SLOTS = 1 << 16;
/** A slot for this many bytes of text keeps the table sparse. */
const BYTES_PER_SLOT = 64;
const CELLS_PER_SLOT = 16;
/** A line takes the last of these many slots if none is free. */
const PROBES = 4;
/** A record is the number of its cells, the index of its value, and the cells. */
const HEADER = 2;

export class LineCache<T> {
  /** Write a line here, then call `find`. */
  readonly cells: Int32Array = new Int32Array(MAX_CELLS);
  /** By the hash of a line, where its record starts, or 0. */
  private readonly slots: Int32Array;
  private readonly records: Int32Array;
  private used = HEADER;
  private values: T[] = [];
  private count = 0;
  private slot = 0;

  constructor(textBytes: number) {
    const size = Math.min(2 ** Math.ceil(Math.log2(textBytes / BYTES_PER_SLOT + 64)), MAX_SLOTS);
    this.slots = new Int32Array(size);
    this.records = new Int32Array(size * CELLS_PER_SLOT);
  }

  find(count: number): T | null {
    const { cells, slots, records } = this;
    let hash = 0;
    for (let index = 0; index < count; index++) {
      hash = Math.imul(hash ^ cells[index], 0x2c1b3c6d);
      hash ^= hash >>> 15;
    }
    this.count = count;
    for (let probe = 0; probe < PROBES; probe++) {
      this.slot = (hash + probe) & (slots.length - 1);
      const record = slots[this.slot];
      if (record === 0) break;
      if (records[record] !== count) continue;
      let same = 0;
      while (same < count && records[record + HEADER + same] === cells[same]) same++;
      if (same === count) return this.values[records[record + 1]];
    }
    return null;
  }

  /** For the line that `find` was last given. A full cache starts afresh. */
  keep(value: T): void {
    const { cells, records, count } = this;
    if (this.used + HEADER + count > records.length) {
      this.slots.fill(0);
      this.values = [];
      this.used = HEADER;
    }
    const record = this.used;
    records[record] = count;
    records[record + 1] = this.values.push(value) - 1;
    for (let index = 0; index < count; index++) records[record + HEADER + index] = cells[index];
    this.slots[this.slot] = record;
    this.used += HEADER + count;
  }
}
