/** `malloc` for a WebAssembly memory. The books are kept outside it, where a stray write cannot reach them. */
import { alignUp, PAGE_BYTES, SLACK_BYTES } from "../memory.ts";

const GRAIN = 16;
/** Freed blocks up to this size wait for another of their size, unmerged. */
const SMALL_BYTES = 512;

export class Heap {
  /** The highest address that has been asked for, whether or not there was room. */
  peak = 0;
  private readonly sizes = new Map<number, number>();
  private readonly small = new Map<number, number[]>();
  /** The larger free blocks: where each ends by where it starts, and the reverse. */
  private readonly ends = new Map<number, number>();
  private readonly starts = new Map<number, number>();

  /** Everything from `top` on is free. The memory grows when it must. */
  constructor(
    private readonly memory: WebAssembly.Memory,
    private top: number,
  ) {}

  /** Returns 0 when there is no room. */
  allocate(bytes: number, align = GRAIN): number {
    const size = alignUp(Math.max(bytes, 1), GRAIN);
    const address = (align <= GRAIN ? this.small.get(size)?.pop() : undefined) ?? this.carve(size, align);
    if (address !== 0) this.sizes.set(address, size);
    return address;
  }

  /** Undefined if no block in use starts there. */
  sizeOf(address: number): number | undefined {
    return this.sizes.get(address);
  }

  release(address: number): void {
    const size = this.sizes.get(address);
    if (size === undefined) {
      if (address !== 0) throw new WebAssembly.RuntimeError("free() of an address that is not allocated");
      return;
    }
    this.sizes.delete(address);
    if (size > SMALL_BYTES) this.addFree(address, address + size);
    else if (this.small.get(size)?.push(address) === undefined) this.small.set(size, [address]);
  }

  private carve(size: number, align: number): number {
    for (const [start, end] of this.ends) {
      const address = alignUp(start, align);
      if (address + size > end) continue;
      this.removeFree(start, end);
      this.addFree(start, address);
      this.addFree(address + size, end);
      return address;
    }
    const [start, address] = [this.top, alignUp(this.top, align)];
    this.peak = Math.max(this.peak, address + size + SLACK_BYTES);
    if (!this.reach(address + size + SLACK_BYTES)) return 0;
    this.top = address + size;
    this.addFree(start, address);
    return address;
  }

  private reach(end: number): boolean {
    const { byteLength } = this.memory.buffer;
    const missing = Math.ceil((end - byteLength) / PAGE_BYTES);
    // Growing is slow, so it first tries for an eighth more.
    return missing <= 0 || this.grow(missing + Math.floor(byteLength / PAGE_BYTES / 8)) || this.grow(missing);
  }

  private grow(pages: number): boolean {
    try {
      this.memory.grow(pages);
      return true;
    } catch {
      return false;
    }
  }

  private removeFree(start: number, end: number): void {
    this.ends.delete(start);
    this.starts.delete(end);
  }

  private addFree(from: number, to: number): void {
    if (from === to) return;
    const [start, end] = [this.starts.get(from) ?? from, this.ends.get(to) ?? to];
    if (start < from) this.removeFree(start, from);
    if (end > to) this.removeFree(to, end);
    if (end === this.top) this.top = start;
    else {
      this.ends.set(start, end);
      this.starts.set(end, start);
    }
  }
}
