/** Addresses as sums, from which it is plain whether two accesses are neighbours or apart. Sums wrap as addresses do. */
import { addressStep, isIdentifiedObject, underlyingObject } from "../../analysis/index.ts";
import { type Instruction, isOpcode, type LoadInst, type StoreInst, type Value } from "../../ir/index.ts";

export type Access = LoadInst | StoreInst;
export const isAccess = (value: Value): value is Access => isOpcode(value, "load") || isOpcode(value, "store");

const MAX_DEPTH = 10;

/** Adds `scale` times a value to `terms`, and returns its constant part. */
function collect(value: Value, scale: number, terms: Map<Value, number>, depth = 0): number {
  const part = (operand: Value, factor: number): number => collect(operand, scale * factor, terms, depth + 1);
  const isWord = ({ type }: Value): boolean => type.kind === "int" && type.bits >= 32;
  if (value.kind === "int" && Math.abs(value.number * scale) < 2 ** 31) return value.number * scale;
  if (value.kind === "instruction" && depth < MAX_DEPTH && Math.abs(scale) < 2 ** 16) {
    const [first, second] = value.operands;
    const step = addressStep(value, value.fn.module.dataLayout);
    if (step?.offset?.terms.every(({ index }) => isWord(index))) {
      const moved = step.offset.terms.map(({ index, scale }) => part(index, Number(scale)));
      return moved.reduce((a, b) => a + b, part(step.base, 1) + scale * Number(step.offset.constant));
    }
    if (/^(sext|zext|trunc)$/.test(value.opcode) && isWord(first)) return part(first, 1);
    if (value.opcode === "add" || value.opcode === "sub")
      return part(first, 1) + part(second, value.opcode === "add" ? 1 : -1);
    if (value.opcode === "mul" && second.kind === "int" && Math.abs(second.number) < 2 ** 16)
      return part(first, second.number);
  }
  terms.set(value, (terms.get(value) ?? 0) + scale);
  return 0;
}

/** The bytes from one access to another, or NaN if they vary. */
export function distance(from: Access, to: Access): number {
  const terms = new Map<Value, number>();
  const bytes = collect(to.pointer, 1, terms) + collect(from.pointer, -1, terms);
  return [...terms.values()].every((scale) => scale === 0) && Math.abs(bytes) < 2 ** 31 ? bytes : Number.NaN;
}

export const sizeOf = ({ accessType, fn }: Access): number => fn.module.dataLayout.storeSize(accessType);

/** Whether an access may change places with an instruction of the same iteration. */
export function mayPass(access: Access, step: Instruction): boolean {
  if (!isAccess(step)) return step.opcode !== "call" || step.hasAttribute("speculatable");
  if (access.opcode === "load" && step.opcode === "load") return true;
  const objects = [access, step].map(({ pointer }) => underlyingObject(pointer));
  const bytes = distance(access, step);
  return (
    (objects[0] !== objects[1] && objects.every(isIdentifiedObject)) ||
    bytes >= sizeOf(access) ||
    -bytes >= sizeOf(step)
  );
}
