import type { Table } from "../support/graph/table.ts";
import type { BasicBlock } from "./basic-block.ts";

const PAGE_SIZE = 32;

/**
 * A map from blocks, in pages of those that were made one after another. Neighbours in a function mostly share a page,
 * whereas a `Map` scatters them, and in a large function misses the cache at every look.
 */
export class BlockTable<V> implements Table<BasicBlock, V> {
  size = 0;
  private readonly pages = new Map<number, (V | undefined)[]>();
  private lastNumber = -1;
  private lastPage: (V | undefined)[] | undefined = undefined;

  get(block: BasicBlock): V | undefined {
    return this.pageOf(block)?.[block.serial % PAGE_SIZE];
  }

  set(block: BasicBlock, value: V): void {
    const page = this.pageOf(block) ?? this.addPage();
    if (page[block.serial % PAGE_SIZE] === undefined) this.size++;
    page[block.serial % PAGE_SIZE] = value;
  }

  delete(block: BasicBlock): void {
    const page = this.pageOf(block);
    if (page?.[block.serial % PAGE_SIZE] === undefined) return;
    page[block.serial % PAGE_SIZE] = undefined;
    this.size--;
  }

  /** Whether both have the same blocks, with values that are `alike`. */
  equals(other: BlockTable<V>, alike: (own: V, others: V) => boolean): boolean {
    const hasTwin = (own: V | undefined, twin: V | undefined): boolean =>
      own === undefined || (twin !== undefined && alike(own, twin));
    return (
      this.size === other.size &&
      [...this.pages].every(([number, page]) => page.every((own, at) => hasTwin(own, other.pages.get(number)?.[at])))
    );
  }

  private pageOf(block: BasicBlock): (V | undefined)[] | undefined {
    const number = Math.floor(block.serial / PAGE_SIZE);
    if (number !== this.lastNumber) {
      this.lastNumber = number;
      this.lastPage = this.pages.get(number);
    }
    return this.lastPage;
  }

  /** The one that `pageOf` has just missed. */
  private addPage(): (V | undefined)[] {
    this.lastPage = new Array<V | undefined>(PAGE_SIZE).fill(undefined);
    this.pages.set(this.lastNumber, this.lastPage);
    return this.lastPage;
  }
}
