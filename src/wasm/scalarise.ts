/**
 * Takes to scalars the work on vectors that gains nothing there, as LLVM would before its own back ends: what is the
 * same in all lanes, and arithmetic on addresses whose lanes are then taken out one by one.
 */
import {
  constantElement,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isConstant,
  isOpcode,
  type PhiInst,
  scalarType,
  splatValue,
  type Value,
} from "../ir/index.ts";
import { reversePostorder } from "../support/graph/traversal.ts";
import { inputsOf, isLanewise, lengthOf, redone } from "./lanewise.ts";

const onScalars = (builder: IRBuilder, step: Instruction, inputs: readonly Value[]): Value =>
  redone(builder, step, scalarType(step.type), inputs);

/** What all lanes hold, if the value is a scalar or is written as a splat. */
function splatOf(value: Value): Value | undefined {
  if (lengthOf(value) === 0) return value;
  if (!isOpcode(value, "shufflevector")) return splatValue(value) ?? undefined;
  const { lhs, mask } = value;
  const isFirst = isOpcode(lhs, "insertelement") && lhs.index.kind === "int" && lhs.index.isZero;
  return isFirst && mask.every((lane) => lane === 0) ? lhs.value : undefined;
}

/** All are presumed uniform until an input is not, which finds those that go round a loop too. */
function uniformAmong(vectors: readonly Instruction[]): Set<Instruction> {
  const uniform = new Set(vectors.filter((step) => step.opcode === "phi" || isLanewise(step)));
  const varies = (input: Value): boolean => !uniform.has(input as Instruction) && splatOf(input) === undefined;
  const varying = new Set([...uniform].filter((step) => inputsOf(step).some(varies)));
  for (const step of varying) {
    uniform.delete(step);
    for (const user of step.instructionUsers) if (uniform.has(user)) varying.add(user);
  }
  return uniform;
}

/** `vectors` come after their inputs, phis apart. */
function scalariseUniform(vectors: readonly Instruction[]): void {
  const builder = new IRBuilder();
  const scalars = new Map<Value, Value>();
  const scalarOf = (value: Value): Value => scalars.get(value) ?? splatOf(value) ?? value;
  const uniform = uniformAmong(vectors);
  for (const step of uniform) {
    builder.before(step);
    const type = scalarType(step.type);
    scalars.set(
      step,
      step.opcode === "phi" ? builder.phi(type) : onScalars(builder, step, inputsOf(step).map(scalarOf)),
    );
  }
  for (const step of uniform)
    for (const { value, block } of step.opcode === "phi" ? step.incoming : [])
      (scalarOf(step) as PhiInst).addIncoming(scalarOf(value), block);
  for (const step of uniform) {
    builder.before(step.opcode === "phi" ? (step.block.firstNonPhi ?? step) : step);
    step.replaceAndErase(builder.splat(lengthOf(step), scalarOf(step)));
  }
}

/** In scalar instructions, what it is worth to be rid of moving a lane to a general register. */
const EXTRACTION = 3;
const MAX_DEPTH = 8;

/** The lane, if it is to hand as a scalar. */
function knownLane(vector: Value, lane: number): Value | undefined {
  let source = vector;
  for (; isOpcode(source, "insertelement") && source.index.kind === "int"; source = source.vector)
    if (source.index.number === lane) return source.value;
  return splatOf(source) ?? ((isConstant(source) && constantElement(source, lane)) || undefined);
}

/** The instructions that it takes to compute a lane without this vector. An address scales and extends for nothing. */
function costToRedo(vector: Value, lane: number, depth: number): number {
  if (vector.kind !== "instruction" || depth === MAX_DEPTH) return Number.POSITIVE_INFINITY;
  const isScaling = /^(mul|shl)$/.test(vector.opcode) && vector.operands.some(isConstant);
  const isFree = isScaling || /^(getelementptr|zext|sext|trunc)$/.test(vector.opcode);
  const isOnBytes = vector.operands.every(({ type }) => scalarType(type).text !== "i1");
  if (!isOnBytes || !(isFree || /^(add|sub|and|or|xor|lshr|ashr)$/.test(vector.opcode)))
    return Number.POSITIVE_INFINITY;
  const costOf = (input: Value): number =>
    knownLane(input, lane) ? 0 : isOpcode(input, "load") ? 1 : Math.min(EXTRACTION, costToRedo(input, lane, depth + 1));
  return vector.operands.reduce((sum, input) => sum + costOf(input), isFree ? 0 : 1);
}

function laneOf(builder: IRBuilder, vector: Value, lane: number, depth = 0): Value {
  const known = knownLane(vector, lane);
  if (known !== undefined) return known;
  if (vector.kind !== "instruction" || costToRedo(vector, lane, depth) > EXTRACTION)
    return builder.extractElement(vector, lane);
  return onScalars(
    builder,
    vector,
    vector.operands.map((input) => laneOf(builder, input, lane, depth + 1)),
  );
}

/** It leaves dead and repeated code behind. */
export function scalarise(fn: IRFunction): void {
  const steps = reversePostorder([fn.entry], ({ successors }) => successors).flatMap((block) => block.instructions);
  scalariseUniform(steps.filter((step) => lengthOf(step) > 0));
  for (const step of steps)
    if (step.opcode === "extractelement" && step.index.kind === "int" && step.index.unsigned < lengthOf(step.vector))
      if (step.type.kind === "ptr" || knownLane(step.vector, step.index.number))
        step.replaceAndErase(laneOf(new IRBuilder(step), step.vector, step.index.number));
}
