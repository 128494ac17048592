/**
 * Calls that stand in a twin (twin.ts) for what the model has no other word for. The modeller keeps them in their
 * places, as effects, and the code generator spells them out (vector/divergence.ts). None is left in the output.
 */
import {
  AttributeSet,
  attribute,
  type CallInst,
  functionType,
  type Instruction,
  type IRBuilder,
  type Module,
  type Type,
  type Value,
} from "../../ir/index.ts";
import type { Operation } from "../model.ts";

/**
 * - `iteration(number, resume, isFree)` opens each iteration of the loop that runs in lanes. Should the fast version
 *   give up, the original loop resumes at the `number` that was last stored in `resume`. With `isFree`, it may give up
 *   merely because its lanes are idle.
 * - `while(alive)` opens each iteration of a loop that ends on data. Once `alive` is false, the rest do nothing.
 * - `load(base, index, stride, offset)` is a look-up: it reads `base + index * stride + offset`, and gives up if the
 *   SCoP may write there.
 * - `require(condition)` gives up unless the condition holds.
 * - `data(value)` is that value, for which the model is to find no formula.
 * - `lead(value)` is that value, which comes from a recurrence that is to run ahead (leaders.ts).
 */
export type Marker = "iteration" | "while" | "load" | "require" | "data" | "lead";

const PREFIX = "loopwright.marker.";

/** The bound of a loop that has none but its data. Its counter is never stepped. */
export const NO_BOUND = 2 ** 40;

export function markerOf(instruction: Instruction): Marker | undefined {
  const name = instruction.opcode === "call" ? instruction.calledFunction?.name : undefined;
  return name?.startsWith(PREFIX) ? (name.split(".")[2] as Marker) : undefined;
}

export function isMarked(operation: Operation, marker: Marker): boolean {
  return operation.kind === "compute" && markerOf(operation.instruction) === marker;
}

export function mark(builder: IRBuilder, marker: Marker, type: Type, args: readonly Value[]): CallInst {
  const types = args.map((arg) => arg.type);
  const callee = builder.module.declareFunction([PREFIX + marker, type, ...types].join("."), functionType(type, types));
  callee.attributes = AttributeSet.of(attribute("readnone"), attribute("nounwind"), attribute("willreturn"));
  return builder.call(callee, args);
}

export function eraseMarkers(module: Module): void {
  for (const fn of module.functions) if (fn.name.startsWith(PREFIX) && !fn.hasUses) fn.erase();
}
