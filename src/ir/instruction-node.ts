/** The one class behind every instruction. instruction-types.ts says which accessors belong to which opcode. */
import { AttributeSet } from "./attributes.ts";
import type { BasicBlock } from "./basic-block.ts";
import { type ConstantInt, constantElement } from "./constants.ts";
import type { IRFunction } from "./function.ts";
import { InstructionBase } from "./instruction.ts";
import type { BundleShape, Incoming, Instruction, InstructionOf, SwitchCase, TailKind } from "./instruction-types.ts";
import { calleeAttributes } from "./intrinsics.ts";
import { withoutLeakTracking } from "./leaks.ts";
import { NONE } from "./lists.ts";
import { expectKind } from "./misuse.ts";
import { type AtomicOrdering, Flag, OPCODE_INFO, type Opcode, type OpcodeInfo } from "./opcodes.ts";
import type { Type } from "./types.ts";
import { IRError, type Value } from "./value.ts";

/** @internal Immutable, so calls may share one. */
export interface CallDetails {
  readonly callingConvention: string;
  readonly tail: TailKind | null;
  readonly attributes: AttributeSet;
  readonly returnAttributes: AttributeSet;
  readonly paramAttributes: readonly AttributeSet[];
  readonly bundleShapes: readonly BundleShape[];
  /** How many operands stand between the arguments and the callee. */
  readonly extraOperands: number;
}

interface AtomicDetails {
  readonly ordering: AtomicOrdering | null;
  readonly failureOrdering: AtomicOrdering | null;
  readonly syncScope: string | null;
  readonly operation: string;
}

/** @internal Also a phi's blocks, an aggregate's path, or whether a `catchswitch` unwinds to its caller. */
export type Details = CallDetails | AtomicDetails | BasicBlock[] | readonly number[] | boolean | null;

/** @internal */
export const PLAIN_CALL: CallDetails = {
  callingConvention: "",
  tail: null,
  attributes: AttributeSet.empty,
  returnAttributes: AttributeSet.empty,
  paramAttributes: NONE,
  bundleShapes: NONE,
  extraOperands: 0,
};
const NOT_ATOMIC: AtomicDetails = { ordering: null, failureOrdering: null, syncScope: null, operation: "" };

class InstructionNode extends InstructionBase {
  clone(): InstructionNode {
    const copy = new InstructionNode(this.info, this.type, this.operands);
    copy.hint = this.hint;
    copy.flags = this.flags;
    copy.debugLoc = this.debugLoc;
    copy.attachments = this.attachments;
    copy.detail = this.detail;
    copy.detailType = this.detailType;
    copy.details = this.opcode === "phi" ? [...this.incomingBlocks] : this.details;
    return copy;
  }

  get lhs(): Value {
    return this.operandUses[0].value;
  }
  set lhs(value: Value) {
    this.operandUses[0].set(value);
  }
  get rhs(): Value {
    return this.operandUses[1].value;
  }
  set rhs(value: Value) {
    this.operandUses[1].set(value);
  }
  get trueValue(): Value {
    return this.operandUses[1].value;
  }
  set trueValue(value: Value) {
    this.operandUses[1].set(value);
  }
  get falseValue(): Value {
    return this.operandUses[2].value;
  }
  set falseValue(value: Value) {
    this.operandUses[2].set(value);
  }
  get count(): Value {
    return this.operandUses[0].value;
  }
  set count(value: Value) {
    this.operandUses[0].set(value);
  }
  get vector(): Value {
    return this.operandUses[0].value;
  }
  set vector(value: Value) {
    this.operandUses[0].set(value);
  }
  get aggregate(): Value {
    return this.operandUses[0].value;
  }
  set aggregate(value: Value) {
    this.operandUses[0].set(value);
  }
  get index(): Value {
    return this.operandUses[this.operandUses.length - 1].value;
  }
  set index(value: Value) {
    this.operandUses[this.operandUses.length - 1].set(value);
  }
  get callee(): Value {
    return this.operandUses[this.operandUses.length - 1].value;
  }
  set callee(value: Value) {
    this.operandUses[this.operandUses.length - 1].set(value);
  }
  get pointer(): Value {
    return this.operandUses[this.opcode === "store" ? 1 : 0].value;
  }
  set pointer(value: Value) {
    this.operandUses[this.opcode === "store" ? 1 : 0].set(value);
  }
  get value(): Value {
    return this.operandUses[this.opcode === "store" || this.operandUses.length === 1 ? 0 : 1].value;
  }
  set value(value: Value) {
    this.operandUses[this.opcode === "store" || this.operandUses.length === 1 ? 0 : 1].set(value);
  }
  get trueTarget(): BasicBlock {
    return this.operandUses[this.operandUses.length === 1 ? 0 : 1].value as BasicBlock;
  }
  set trueTarget(value: BasicBlock) {
    this.operandUses[this.operandUses.length === 1 ? 0 : 1].set(value);
  }
  get falseTarget(): BasicBlock {
    return this.operandUses[this.operandUses.length - 1].value as BasicBlock;
  }
  set falseTarget(value: BasicBlock) {
    this.operandUses[this.operandUses.length - 1].set(value);
  }
  get defaultTarget(): BasicBlock {
    return this.operandUses[1].value as BasicBlock;
  }
  set defaultTarget(value: BasicBlock) {
    this.operandUses[1].set(value);
  }
  get condition(): Value | null {
    return this.operandUses.length === 1 ? null : this.operandUses[0].value;
  }
  set condition(value: Value) {
    this.setOperand(0, value);
  }
  get returnValue(): Value | null {
    return this.operandUses.length === 0 ? null : this.operand(0);
  }
  get indices(): Value[] {
    return this.operands.slice(1);
  }
  get mask(): number[] {
    return Array.from({ length: this.type.kind === "vector" ? this.type.length : 0 }, (_, lane) => {
      const element = constantElement(this.operand(2), lane);
      return element?.kind === "int" ? element.number : -1;
    });
  }

  get align(): number | string {
    return this.detail;
  }
  set align(value: number | string) {
    this.detail = value;
  }
  get predicate(): number | string {
    return this.detail;
  }
  set predicate(value: number | string) {
    this.detail = value;
  }
  get allocatedType(): Type | null {
    return this.detailType;
  }
  set allocatedType(value: Type | null) {
    this.detailType = value;
  }
  get sourceType(): Type | null {
    return this.detailType;
  }
  set sourceType(value: Type | null) {
    this.detailType = value;
  }
  get functionType(): Type | null {
    return this.detailType;
  }
  set functionType(value: Type | null) {
    this.detailType = value;
  }
  get path(): Details {
    return this.details;
  }
  set path(value: Details) {
    this.details = value;
  }
  get unwindsToCaller(): Details {
    return this.details;
  }
  set unwindsToCaller(value: Details) {
    this.details = value;
  }

  private get atomic(): AtomicDetails {
    return (this.details as AtomicDetails | null) ?? NOT_ATOMIC;
  }
  get ordering(): AtomicDetails["ordering"] {
    return this.atomic.ordering;
  }
  set ordering(value: AtomicDetails["ordering"]) {
    this.details = { ...this.atomic, ordering: value };
  }
  get failureOrdering(): AtomicDetails["failureOrdering"] {
    return this.atomic.failureOrdering;
  }
  set failureOrdering(value: AtomicDetails["failureOrdering"]) {
    this.details = { ...this.atomic, failureOrdering: value };
  }
  get syncScope(): AtomicDetails["syncScope"] {
    return this.atomic.syncScope;
  }
  set syncScope(value: AtomicDetails["syncScope"]) {
    this.details = { ...this.atomic, syncScope: value };
  }
  get operation(): AtomicDetails["operation"] {
    return this.atomic.operation;
  }
  set operation(value: AtomicDetails["operation"]) {
    this.details = { ...this.atomic, operation: value };
  }
  get accessType(): Type {
    return this.opcode === "load" ? this.type : this.operandUses[this.opcode === "store" ? 0 : 1].value.type;
  }
  get isVolatile(): boolean {
    return (this.flags & Flag.volatile) !== 0;
  }
  get isSimple(): boolean {
    return (this.flags & Flag.volatile) === 0 && (this.details === null || this.ordering === null);
  }

  private get call(): CallDetails {
    return (this.details as CallDetails | null) ?? PLAIN_CALL;
  }
  get callingConvention(): CallDetails["callingConvention"] {
    return this.call.callingConvention;
  }
  set callingConvention(value: CallDetails["callingConvention"]) {
    this.details = { ...this.call, callingConvention: value };
  }
  get tail(): CallDetails["tail"] {
    return this.call.tail;
  }
  set tail(value: CallDetails["tail"]) {
    this.details = { ...this.call, tail: value };
  }
  get attributes(): CallDetails["attributes"] {
    return this.call.attributes;
  }
  set attributes(value: CallDetails["attributes"]) {
    this.details = { ...this.call, attributes: value };
  }
  get returnAttributes(): CallDetails["returnAttributes"] {
    return this.call.returnAttributes;
  }
  set returnAttributes(value: CallDetails["returnAttributes"]) {
    this.details = { ...this.call, returnAttributes: value };
  }
  get paramAttributes(): CallDetails["paramAttributes"] {
    return this.call.paramAttributes;
  }
  set paramAttributes(value: CallDetails["paramAttributes"]) {
    this.details = { ...this.call, paramAttributes: value };
  }
  get calledFunction(): IRFunction | null {
    const callee = this.callee;
    return callee.kind === "function" && callee.functionType === this.detailType ? callee : null;
  }
  get intrinsic(): string | null {
    const callee = this.operandUses[this.operandUses.length - 1].value;
    return callee.kind === "function" ? callee.intrinsic : null;
  }
  get argCount(): number {
    return this.operandUses.length - 1 - this.call.extraOperands;
  }
  get args(): Value[] {
    const args = this.operands;
    args.length = this.argCount;
    return args;
  }
  get bundles(): { tag: string; operands: Value[] }[] {
    if (this.call.bundleShapes.length === 0) return [];
    const rest = this.operands.slice(this.argCount);
    return this.call.bundleShapes.map(({ tag, size }) => ({ tag, operands: rest.splice(0, size) }));
  }
  get normalTarget(): Value {
    return this.operand(this.operandUses.length - 3);
  }
  get unwindTarget(): Value {
    return this.operand(this.operandUses.length - 2);
  }
  hasAttribute(name: string): boolean {
    const callee = this.calledFunction;
    return this.attributes.has(name) || (callee !== null && calleeAttributes(callee).has(name));
  }

  get cases(): SwitchCase[] {
    const cases: SwitchCase[] = [];
    for (let index = 2; index < this.operandUses.length; index += 2)
      cases.push({ value: this.operand(index) as ConstantInt, target: this.operand(index + 1) as BasicBlock });
    return cases;
  }
  addCase(value: ConstantInt, target: BasicBlock): void {
    expectKind(value, "int", "a case");
    expectKind(target, "block", "the target of a case");
    if (value.type !== this.operand(0).type) throw new IRError("a case must have the type of the switch's condition");
    this.appendOperand(value);
    this.appendOperand(target);
  }
  removeCase(index: number): void {
    this.removeOperands(2 * index + 2, 2);
  }

  get incomingBlocks(): BasicBlock[] {
    this.details ??= [];
    return this.details as BasicBlock[];
  }
  get incoming(): Incoming[] {
    return this.operandUses.map(({ value, index }) => ({ value, block: this.incomingBlocks[index] }));
  }
  addIncoming(value: Value, block: BasicBlock): void {
    expectKind(block, "block", "the source of a phi's value");
    if (value.type !== this.type) throw new IRError(`a phi of type ${this.type} cannot take a ${value.type}`);
    this.appendOperand(value);
    this.incomingBlocks.push(block);
  }
  incomingValueFor(block: BasicBlock): Value {
    const index = this.incomingBlocks.indexOf(block);
    if (index < 0) throw new IRError(`this phi has no entry for the block "${block.name}"`);
    return this.operand(index);
  }
  setIncomingValueFor(block: BasicBlock, value: Value): void {
    for (const use of this.operandUses) if (this.incomingBlocks[use.index] === block) use.set(value);
  }
  setIncomingBlock(index: number, block: BasicBlock): void {
    this.incomingBlocks[index] = block;
  }
  replaceIncomingBlock(old: BasicBlock, replacement: BasicBlock): void {
    const blocks = this.incomingBlocks;
    for (let index = blocks.indexOf(old); index >= 0; index = blocks.indexOf(old, index + 1))
      blocks[index] = replacement;
  }
  removeIncoming(entry: BasicBlock | number): void {
    const index = typeof entry === "number" ? entry : this.incomingBlocks.lastIndexOf(entry);
    if (index < 0) return;
    this.removeOperands(index, 1);
    this.incomingBlocks.splice(index, 1);
  }
}

/** @internal */
export function instructionFromRow(info: OpcodeInfo, type: Type, operands: readonly Value[]): Instruction {
  return new InstructionNode(info, type, operands) as InstructionBase as Instruction;
}

/** An unchecked instruction in no block. The builder is the usual way to make one. */
export function createInstruction<O extends Opcode>(
  opcode: O,
  type: Type,
  operands: readonly Value[],
): InstructionOf<O> {
  const info = OPCODE_INFO.get(opcode);
  if (info === undefined) throw new IRError(`there is no opcode ${opcode}`);
  // Plain JavaScript may pass a number, or an argument that is not there. Nothing may use the others by then.
  for (let index = 0; index < operands.length; index++) {
    const operand = operands[index];
    if (operand?.type === undefined) throw new IRError(`operand ${index + 1} of ${opcode} is not a value`);
    if ((operand.kind === "instruction" || operand.kind === "block") && operand.erased)
      throw new IRError(`operand ${index + 1} of ${opcode} has been erased`);
  }
  return instructionFromRow(info, type, operands) as InstructionOf<O>;
}

/** An instruction that only describes an operation, and is never inserted. It is no leak, and no user of its operands. */
export function createTemplate<O extends Opcode>(opcode: O, type: Type, operands: readonly Value[]): InstructionOf<O> {
  const template = withoutLeakTracking(() => createInstruction(opcode, type, operands));
  template.hideUses();
  return template;
}
