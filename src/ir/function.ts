import { AttributeSet } from "./attributes.ts";
import { BasicBlock, eraseBlocks } from "./basic-block.ts";
import type { Constant } from "./constants.ts";
import { GlobalBase } from "./globals.ts";
import { InstructionBase } from "./instruction.ts";
import type { Instruction } from "./instruction-types.ts";
import { noteDetached, withoutLeakTracking } from "./leaks.ts";
import { mapped } from "./lists.ts";
import type { MDNode, ValueMetadata } from "./metadata.ts";
import { checkedName, expectKind } from "./misuse.ts";
import { interned } from "./strings.ts";
import type { Spelling } from "./text/local-names.ts";
import type { FunctionType, Type } from "./types.ts";
import { detach, IRError, type Use, UserBase, ValueBase } from "./value.ts";

export class Argument extends ValueBase {
  readonly kind = "argument";
  /** @internal */ hint = "";
  firstUse: Use | null = null;
  attributes: AttributeSet = AttributeSet.empty;
  /** @internal */ mentions: ValueMetadata[] | null = null;
  /** @internal How the printer last wrote it. */ spelling: Spelling | null = null;

  /** @internal */
  constructor(
    readonly type: Type,
    readonly parent: IRFunction,
    readonly index: number,
  ) {
    super();
  }

  /** A hint, or "". The printer makes names unique. */
  get name(): string {
    return this.hint;
  }

  set name(name: string) {
    this.hint = checkedName(name);
  }
}

/** The suffixes by which an overloaded intrinsic's name gives its types. */
const TYPE_SUFFIXES = /\.(?:(?:nxv\d+|v\d+|a\d+)*(?:[ipf]\d+|bf16|ppcf128|x86mmx|isVoid|x86amx|sl?_|f_)).*$/;

const RELEASED = {
  text: new Uint8Array(),
  parse(): never {
    throw new IRError("this function's body has been released");
  },
};

/** Their use lists, and those of constants made from them, would keep a body alive. */
function leaveGlobals(uses: readonly Use[]): void {
  for (let index = 0; index < uses.length; index++) {
    const { value } = uses[index];
    if (!(value instanceof InstructionBase) && value instanceof UserBase) detach(uses[index]);
  }
}

export class IRFunction extends GlobalBase {
  readonly kind = "function";
  readonly args: readonly Argument[];
  returnAttributes: AttributeSet = AttributeSet.empty;
  /** Such as "fastcc" or "cc 10"; "" for C's. */
  callingConvention = "";
  gc: string | null = null;
  /** `prefalign`; 0 for none. */
  preferredAlign = 0;
  /** @internal The body, while it is still to be parsed. */
  pendingBody: { readonly text: Uint8Array; readonly parse: () => void } | null = null;
  /** @internal An intrinsic that the text calls without declaring it. */ isImplicit = false;
  private head: BasicBlock | null = null;
  private tail: BasicBlock | null = null;
  private count = 0;
  /** The symbol for which `intrinsicName` was worked out. */
  private knownSymbol = "";
  private intrinsicName: string | null = null;

  /** @internal */
  constructor(
    readonly functionType: FunctionType,
    addressSpace: number,
  ) {
    super(addressSpace);
    this.args = mapped(functionType.params, (type, index) => new Argument(type, this, index));
  }

  get returnType(): Type {
    return this.functionType.returnType;
  }

  /** Its name without `llvm.` and type suffixes, such as "memcpy" or "masked.load"; null if it is no intrinsic. */
  get intrinsic(): string | null {
    if (this.knownSymbol !== this.symbol) this.findIntrinsicName();
    return this.intrinsicName;
  }

  private findIntrinsicName(): void {
    const { symbol } = this;
    this.knownSymbol = symbol;
    this.intrinsicName = symbol.startsWith("llvm.") ? interned(symbol.slice(5).replace(TYPE_SUFFIXES, "")) : null;
  }

  /** Its `DISubprogram`. */
  get subprogram(): MDNode | null {
    return this.getMetadata("dbg");
  }

  get personality(): Constant | null {
    return this.roleOperand("personality");
  }

  set personality(value: Constant | null) {
    this.setRoleOperand("personality", value);
  }

  get prefix(): Constant | null {
    return this.roleOperand("prefix");
  }

  set prefix(value: Constant | null) {
    this.setRoleOperand("prefix", value);
  }

  get prologue(): Constant | null {
    return this.roleOperand("prologue");
  }

  set prologue(value: Constant | null) {
    this.setRoleOperand("prologue", value);
  }

  /** Asking does not parse a lazy body. */
  get isDeclaration(): boolean {
    return this.head === null && this.pendingBody === null;
  }

  /** False while its body is still text. */
  get isMaterialised(): boolean {
    return this.pendingBody === null;
  }

  /** Parses a lazy body. Any look at the blocks does so too. */
  materialise(): void {
    const body = this.pendingBody;
    if (body === null) return;
    this.pendingBody = null;
    try {
      withoutLeakTracking(body.parse);
    } catch (error) {
      // Half a body must never pass for the function.
      const parse = (): never => {
        throw error;
      };
      this.pendingBody = { text: body.text, parse };
      throw error;
    }
  }

  get firstBlock(): BasicBlock | null {
    if (this.pendingBody !== null) this.materialise();
    return this.head;
  }

  get lastBlock(): BasicBlock | null {
    if (this.pendingBody !== null) this.materialise();
    return this.tail;
  }

  get blockCount(): number {
    this.materialise();
    return this.count;
  }

  /** Throws for a declaration. */
  get entry(): BasicBlock {
    const entry = this.firstBlock;
    if (entry === null) throw new IRError(`@${this.name} has no body`);
    return entry;
  }

  /** A snapshot. For speed, follow `firstBlock` and `next` instead. */
  get blocks(): BasicBlock[] {
    const blocks: BasicBlock[] = [];
    for (let block = this.firstBlock; block !== null; block = block.next) blocks.push(block);
    return blocks;
  }

  /** A snapshot of the instructions of all its blocks. */
  get instructions(): Instruction[] {
    const instructions: Instruction[] = [];
    for (let block = this.firstBlock; block !== null; block = block.next)
      for (let at = block.first; at !== null; at = at.next) instructions.push(at);
    return instructions;
  }

  /** Safe under any change: yields the blocks that were here at the start and still are. */
  *[Symbol.iterator](): IterableIterator<BasicBlock> {
    for (const block of this.blocks) if (block.parent === this) yield block;
  }

  /** A new empty block, before `position` or at the end. */
  addBlock(name = "", position: BasicBlock | null = null): BasicBlock {
    if (typeof name === "object") throw new IRError("addBlock takes a name, and makes a block; insertBlock moves one");
    if (position !== null && position.parent !== this) throw new IRError("the position is not in this function");
    const block = new BasicBlock(name);
    this.insertBlock(block, position);
    return block;
  }

  /** Puts a block before `position` or at the end, taking it from where it was, in any function. */
  insertBlock(block: BasicBlock, position: BasicBlock | null = null): void {
    expectKind(block, "block", "what is inserted");
    if (block === position) return;
    if (block.erased) throw new IRError(`cannot insert the erased block "${block.name}"`);
    if (position !== null && position.parent !== this) throw new IRError("the position is not in this function");
    block.unlink();
    this.join(position === null ? this.lastBlock : position.previous, block);
    this.join(block, position);
    block.parent = this;
    this.count++;
  }

  /** @internal */
  removeBlock(block: BasicBlock): void {
    this.join(block.previous, block.next);
    block.parent = block.previous = block.next = null;
    this.count--;
    noteDetached(block);
  }

  private join(earlier: BasicBlock | null, later: BasicBlock | null): void {
    if (earlier === null) this.head = later;
    else earlier.next = later;
    if (later === null) this.tail = earlier;
    else later.previous = earlier;
  }

  /** @internal Lets the collector have its body, at which nothing may look again. It stays a definition. */
  releaseBody(): void {
    if (this.head === null) return;
    for (let block: BasicBlock | null = this.head; block !== null; block = block.next)
      for (let at = block.first; at !== null; at = at.next) leaveGlobals(at.operandUses);
    for (const arg of this.args) arg.firstUse = arg.mentions = null;
    this.head = this.tail = null;
    this.pendingBody = RELEASED;
  }

  /** Erases all its blocks. Linkage and attachments stay. */
  deleteBody(): void {
    eraseBlocks(this.blocks);
  }
}
