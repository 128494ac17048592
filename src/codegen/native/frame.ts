/** Tries a version's loops in a function that is thrown away, to see how much stack they would take. */
import { estimateFrame } from "../../analysis/frame-size.ts";
import {
  constPoison,
  functionType,
  IRBuilder,
  IRFunction,
  i64,
  ptr,
  type Type,
  type Value,
  voidType,
} from "../../ir/index.ts";
import type { Version } from "../../optimise/version.ts";
import { isLibraryCall } from "../../scop/operations.ts";
import type { Machine } from "../../target/machine.ts";
import { MOST_FRAME_BYTES, ownCallees, stackOf } from "../../target/stack.ts";
import { eraseSpare } from "../../transforms/edit/working-copy.ts";
import { Emitter } from "../../vector/emitter.ts";
import { LoopEmitter } from "../loops.ts";
import { claimedBuffers, stackBuffer } from "../scratch.ts";

/** A register tile of so few operations fits the registers, since it was chosen to. */
const FEW_OPERATIONS = 40;

/**
 * How far the estimate may be over the limit where a driver will check, by what a refusal would lose. It errs by up to
 * a half, but at 1.38 a frame with calls of libm was really too large.
 */
const DOUBT = { lanes: 1.3, nest: 1.5 };

function maySpillMuch({ scop, vectorised }: Version): boolean {
  const operations = scop.statements.flatMap((statement) => statement.operations);
  // The copies that pack a panel are no part of the model, and have a register to a row.
  const spansIterations = [...vectorised.proved].some(
    ([{ statement }, { recipes }]) => recipes.size > 0 && scop.statements.includes(statement),
  );
  return operations.length > FEW_OPERATIONS || operations.some(isLibraryCall) || spansIterations;
}

/** `isMeasured` says that a driver will check the real frame. */
export function fitsStack(version: Version, machine: Machine, isMeasured: boolean): boolean {
  if (!maySpillMuch(version)) return true;
  const { scop, vectorised, program } = version;
  const { module } = scop.function;
  const earlier = module.arrivals.length;
  const fn = new IRFunction(functionType(voidType, []), 0);
  fn.parent = module;
  const builder = new IRBuilder().atEnd(fn.addBlock("entry"));
  const inputs = new Map<unknown, Value>();
  const input = (key: unknown, make: () => Value): Value =>
    inputs.get(key) ?? (inputs.set(key, make()).get(key) as Value);
  const unknown = (type: Type): Value => new IRBuilder().atStart(fn.entry).load(type, constPoison(ptr));
  const claimed = claimedBuffers(program.nest, module.dataLayout);
  const emitter: Emitter = new Emitter(vectorised, builder, {
    name: (name) => input(name, () => unknown(i64)),
    invariant: (value) =>
      value.kind === "instruction" || value.kind === "argument" ? input(value, () => unknown(value.type)) : value,
    buffer: (buffer) => input(buffer, () => (claimed.includes(buffer) ? unknown(ptr) : stackBuffer(emitter, buffer))),
  });
  try {
    // A thread's share is a function of its own, which only the compiler's driver measures.
    emitter.whole(() => new LoopEmitter(emitter, () => undefined).emit(program.nest));
    builder.ret();
    // A refusal costs more than compiling again where it halves the lanes of libm, or loses the nest.
    const hasManyLanes = ownCallees(fn).length > 0 || emitter.divergence.isIrregular;
    const doubt = machine.isShortOfStack ? DOUBT.nest : hasManyLanes ? DOUBT.lanes : 1;
    return stackOf(fn, (each) => estimateFrame(each, machine)) <= (isMeasured ? doubt : 1) * MOST_FRAME_BYTES;
  } finally {
    fn.deleteBody();
    eraseSpare(module, earlier);
  }
}
