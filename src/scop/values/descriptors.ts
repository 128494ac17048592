/**
 * Fortran passes an array with its shape in a descriptor, whose strides are in bytes. They are assumed to be those of
 * an ordinary array: one element along the first dimension, and a whole number of elements along the others.
 */
import type { DominatorTree } from "../../analysis/index.ts";
import { type BasicBlock, type Instruction, i8, i64, isOpcode, type LoadInst, type Value } from "../../ir/index.ts";
import { isWrittenBy } from "../../target/front-ends.ts";
import { constantStep } from "../../transforms/edit/address.ts";
import type { Symbols } from "../algebra/symbols.ts";
import { negate } from "../algebra/terms.ts";
import { constant, multiply, type Polynomial, subtract, variable } from "../polynomial.ts";
import type { Context } from "./context.ts";
import { type Integer, strictNeeds } from "./integer.ts";

/** `CFI_cdesc_t`, as flang lays it out. It ends with a lower bound, an extent and a stride for each dimension. */
const DESCRIPTOR = /^\{ ptr, i64, i32, i8, i8, i8, i8, \[\d+ x \[3 x i64\]\]/;
const FIRST_STRIDE_OFFSET = 40;
const DIMENSION_BYTES = 24;
/** How many instructions are followed from a stride to the accesses that use it, once one is found. */
const MAX_USERS = 64;

/** The dimension whose stride this is, from 0. */
function dimensionOf(value: Value): number | undefined {
  if (!isOpcode(value, "load") || value.type !== i64 || !isWrittenBy(value.fn.module, "flang")) return undefined;
  const { pointer } = value;
  const type = pointer.kind === "expr" || isOpcode(pointer, "getelementptr") ? pointer.sourceType : null;
  // A copy of a descriptor has lost its type once it is taken apart.
  if (type === null || (type !== i8 && !DESCRIPTOR.test(type.text))) return undefined;
  const dimension = ((constantStep(pointer, value.fn.module.dataLayout) ?? 0) - FIRST_STRIDE_OFFSET) / DIMENSION_BYTES;
  return Number.isInteger(dimension) && dimension >= 0 ? dimension : undefined;
}

/** Flang's version for unit strides turns the bytes to a column into elements, as `(stride * (j - 1)) >> 3`. */
export function scalesStride(value: Value): boolean {
  if (!isOpcode(value, "ashr")) return false;
  const terms = new Set([value.lhs]);
  for (const term of terms)
    if ((isOpcode(term, "add") || isOpcode(term, "mul")) && terms.size < MAX_USERS) terms.add(term.lhs).add(term.rhs);
  return [...terms].some((term) => dimensionOf(term) !== undefined);
}

/** The size of the elements that a stride leads to. The descriptor has it too, but only at run time. */
function elementBytes(stride: LoadInst): number | undefined {
  const { dataLayout } = stride.fn.module;
  const reached = new Set<Instruction>([stride]);
  let bytes = 0;
  for (const value of reached) {
    for (const user of reached.size > MAX_USERS && bytes > 0 ? [] : value.instructionUsers) {
      const by = user.operands[1];
      if (user.opcode === "icmp" && value === stride && by.kind === "int") return by.number;
      if (user.opcode === "ashr" && by.kind === "int") return 2 ** by.number;
      if (user.opcode === "load" || user.opcode === "store") {
        if (user.pointer === value) bytes = Math.max(bytes, dataLayout.allocSize(user.accessType));
      } else if (user.opcode === "getelementptr" && user.sourceType !== i8)
        bytes = Math.max(bytes, dataLayout.allocSize(user.sourceType));
      else if (["add", "mul", "getelementptr"].includes(user.opcode)) reached.add(user);
    }
  }
  return bytes > 1 ? bytes : undefined;
}

/** The dimensions whose strides a condition compares with constants, if it does nothing else. */
function testedDimensions(condition: Value): number[] | undefined {
  const [tests, dimensions]: [Set<Value>, number[]] = [new Set([condition]), []];
  for (const test of tests) {
    const isEquality = isOpcode(test, "icmp") && test.predicate === "eq" && test.rhs.kind === "int";
    const dimension = isEquality ? dimensionOf(test.lhs) : undefined;
    if (dimension !== undefined) dimensions.push(dimension);
    else if (isOpcode(test, "and")) tests.add(test.lhs).add(test.rhs);
    else return undefined;
  }
  return dimensions;
}

/** Flang makes two versions of a loop, for unit strides and for any. This starts the one that ordinary arrays skip. */
export function isUnusualVersion(block: BasicBlock): boolean {
  const branch = block.singlePredecessor?.terminator;
  if (branch?.opcode !== "br" || branch.condition === null) return false;
  const dimensions = testedDimensions(branch.condition);
  return dimensions !== undefined && dimensions.every((at) => at === 0) === (block !== branch.trueTarget);
}

function liesInUnusualVersion(block: BasicBlock, dominators: DominatorTree): boolean {
  for (let above: BasicBlock | null = block; above !== null; above = dominators.immediateDominator(above))
    if (isUnusualVersion(above)) return true;
  return false;
}

/** Of the strides that some offsets hold, counted in elements, the one of the outermost dimension. */
export function outermostStride(symbols: Symbols, offsets: readonly Polynomial[]): Polynomial | undefined {
  const dimensionOfSymbol = (id: number): number => {
    const count = symbols.definition(id);
    const [actual] = count.kind === "quotient" && count.dividend.length === 1 ? count.dividend[0].variables : [];
    const bytes = actual === undefined ? undefined : symbols.definition(actual);
    return (bytes?.kind === "invariant" && dimensionOf(bytes.value)) || 0;
  };
  const ids = new Set(offsets.flat().flatMap(({ variables }) => variables));
  const [outermost] = [...ids].sort((a, b) => dimensionOfSymbol(b) - dimensionOfSymbol(a));
  return outermost !== undefined && dimensionOfSymbol(outermost) > 0 ? variable(outermost) : undefined;
}

export function assumedStride(context: Context, load: Value): Integer | undefined {
  const { extent, invariants, opaque, symbols, values } = context;
  const dimension = dimensionOf(load);
  if (dimension === undefined || !isOpcode(load, "load") || opaque.has(load) || !invariants.has(load)) return undefined;
  const bytes = elementBytes(load);
  if (bytes === undefined || liesInUnusualVersion(extent.entry, extent.exits.loops.dominators)) return undefined;
  const [actual, size] = [values.unknown(load, true).value, constant(bytes)];
  const value = dimension === 0 ? size : multiply(size, symbols.division("quotient", actual, size));
  const excess = subtract(actual, value);
  return { value, exact: true, needs: strictNeeds(load, [], dimension === 0 ? excess : actual, negate(excess)) };
}
