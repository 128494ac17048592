/** `malloc` for a WebAssembly memory. The books are kept outside it, where a stray write cannot reach them. */

import { SLACK_BYTES } from "../../target/sandbox.ts";
import { alignUp, PAGE_BYTES } from "../memory.ts";

const GRAIN = 16;
/** Freed blocks up to this size wait for another of their size, unmerged. */
const SMALL_BYTES = 512;
/** How many of the holes of about the right size are tried. Trying all would take quadratic time. */
const TRIES = 8;

interface Hole {
  readonly start: number;
  readonly end: number;
  /** In its bin. */
  index: number;
}

const binOf = (size: number): number => 31 - Math.clz32(size);

export class Heap {
  /** The highest address that has been asked for, whether or not there was room. */
  peak = 0;
  /**
   * By page, a number for each grain; a Map holds too few. Where a block in use starts it is its size in grains, and
   * where a small free one does, minus the grain of the next of that size.
   */
  private readonly tags: Int32Array[] = [];
  /** The first small free block of each size in grains. */
  private readonly small = new Uint32Array(SMALL_BYTES / GRAIN + 1);
  /** The other free blocks: by both of their ends, which no two share, and by the logarithm of their size. */
  private readonly holes = new Map<number, Hole>();
  private readonly bins = Array.from({ length: 32 }, (): Hole[] => []);

  /** Everything from `top` on is free. The memory grows when it must. */
  constructor(
    private readonly memory: WebAssembly.Memory,
    private top: number,
  ) {}

  /** Returns 0 when there is no room. */
  allocate(bytes: number, align = GRAIN): number {
    const size = alignUp(Math.max(bytes, 1), GRAIN);
    let address = size <= SMALL_BYTES ? this.small[size / GRAIN] : 0;
    if (address !== 0 && address % align === 0) this.small[size / GRAIN] = -GRAIN * this.tagAt(address);
    else address = this.carve(size, align);
    if (address !== 0) this.tag(address, size / GRAIN);
    return address;
  }

  /** Undefined if no block in use starts there. */
  sizeOf(address: number): number | undefined {
    const grains = this.tagAt(address);
    return grains > 0 ? GRAIN * grains : undefined;
  }

  release(address: number): void {
    const size = this.sizeOf(address);
    if (size === undefined) {
      if (address !== 0) throw new WebAssembly.RuntimeError("free() of an address that is not allocated");
    } else if (size > SMALL_BYTES) {
      this.tag(address, 0);
      this.addHole(address, address + size);
    } else {
      this.tag(address, -this.small[size / GRAIN] / GRAIN);
      this.small[size / GRAIN] = address;
    }
  }

  private tagAt(address: number): number {
    return this.tags[Math.floor(address / PAGE_BYTES)]?.[(address % PAGE_BYTES) / GRAIN] ?? 0;
  }

  private tag(address: number, value: number): void {
    const page = Math.floor(address / PAGE_BYTES);
    this.tags[page] ??= new Int32Array(PAGE_BYTES / GRAIN);
    this.tags[page][(address % PAGE_BYTES) / GRAIN] = value;
  }

  private carve(size: number, align: number): number {
    for (let bin = binOf(size); bin < this.bins.length && this.holes.size > 0; bin++) {
      const hole = this.bins[bin].slice(-TRIES).find(({ start, end }) => alignUp(start, align) + size <= end);
      if (hole === undefined) continue;
      const address = alignUp(hole.start, align);
      this.removeHole(hole);
      this.addHole(hole.start, address);
      this.addHole(address + size, hole.end);
      return address;
    }
    const [start, address] = [this.top, alignUp(this.top, align)];
    this.peak = Math.max(this.peak, address + size + SLACK_BYTES);
    if (!this.reach(address + size + SLACK_BYTES)) return 0;
    this.top = address + size;
    this.addHole(start, address);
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

  private removeHole(hole: Hole): void {
    this.holes.delete(hole.start);
    this.holes.delete(hole.end);
    const bin = this.bins[binOf(hole.end - hole.start)];
    const last = bin[bin.length - 1];
    last.index = hole.index;
    bin[hole.index] = last;
    bin.pop();
  }

  private addHole(from: number, to: number): void {
    if (from === to) return;
    const [before, after] = [this.holes.get(from), this.holes.get(to)];
    for (const neighbour of [before, after]) if (neighbour) this.removeHole(neighbour);
    const [start, end] = [before?.start ?? from, after?.end ?? to];
    if (end === this.top) this.top = start;
    else {
      const bin = this.bins[binOf(end - start)];
      const hole = { start, end, index: bin.length };
      bin.push(hole);
      this.holes.set(start, hole).set(end, hole);
    }
  }
}
