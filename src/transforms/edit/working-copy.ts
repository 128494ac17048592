import { type GlobalValue, IRFunction, type Module } from "../../ir/index.ts";
import { cloneBlocks, type ValueMap } from "./clone.ts";

/**
 * A private copy of a function, to be changed freely and then adopted or discarded. It has the original's name and
 * debug subprogram and sees the original's module, but the module does not list it.
 */
export class WorkingCopy {
  readonly fn: IRFunction;
  /** From the original's arguments, blocks and instructions to their copies, as they were at first. */
  readonly map: ValueMap = new Map();
  private readonly earlierArrivals: number | null;

  /** A label's address that is stored somewhere would still lead into the original. */
  static canCopy(fn: IRFunction): boolean {
    return !fn.isDeclaration && !fn.blocks.some((block) => block.isAddressTaken);
  }

  /** With `tidy` off, what the work adds to the module is left for an enclosing copy to remove. */
  constructor(
    readonly original: IRFunction,
    tidy = true,
  ) {
    const copy = new IRFunction(original.functionType, original.type.addressSpace);
    copy.parent = original.module;
    copy.symbol = original.name;
    copyProperties(original, copy);
    for (const arg of original.args) this.map.set(arg, copy.args[arg.index]);
    cloneBlocks(original.blocks, copy, this.map);
    this.fn = copy;
    this.earlierArrivals = tidy ? original.module.arrivals.length : null;
  }

  /** Gives the original the copy's body and attributes. */
  adopt(): void {
    this.original.deleteBody();
    moveBody(this.fn, this.original);
    this.discard();
  }

  /** Swaps the bodies and attributes of the two, so that an adoption can be undone. */
  exchange(): void {
    const { fn, original } = this;
    const spare = new IRFunction(fn.functionType, fn.type.addressSpace);
    spare.parent = fn.parent;
    moveBody(original, spare);
    moveBody(fn, original);
    moveBody(spare, fn);
    spare.dropOperands();
    this.tidy();
  }

  /** Deletes the copy, and the local functions, variables and declarations that were added for it alone. */
  discard(): void {
    this.fn.deleteBody();
    this.fn.dropOperands();
    this.tidy();
  }

  private tidy(): void {
    if (this.earlierArrivals !== null) eraseSpare(this.original.module, this.earlierArrivals);
  }
}

/** Erases the unused local functions, variables and declarations that came after a module's first `earlier` arrivals. */
export function eraseSpare(module: Module, earlier: number): void {
  const added = module.arrivals.slice(earlier);
  const isSpare = (value: GlobalValue): boolean =>
    !value.erased && !value.hasUses && (value.isDeclaration || value.hasLocalLinkage);
  for (let spare = added.filter(isSpare); spare.length > 0; spare = added.filter(isSpare))
    for (const value of spare) value.erase();
}

function moveBody(from: IRFunction, to: IRFunction): void {
  for (const block of from.blocks) to.insertBlock(block);
  for (const arg of from.args) arg.replaceAllUsesWith(to.args[arg.index]);
  copyProperties(from, to);
}

function copyProperties(from: IRFunction, to: IRFunction): void {
  to.linkage = from.linkage;
  to.dsoLocal = from.dsoLocal;
  to.attributes = from.attributes;
  to.returnAttributes = from.returnAttributes;
  to.attachments = from.attachments;
  to.callingConvention = from.callingConvention;
  to.gc = from.gc;
  to.personality = from.personality;
  for (const { index, name, attributes } of from.args) {
    to.args[index].name = name;
    to.args[index].attributes = attributes;
  }
}
