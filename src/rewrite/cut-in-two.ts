/** One statement as two, of which the first hands its values to the second through scalars of each iteration's own. */
import { constPoison, createTemplate, i1, i32, type Type } from "../ir/index.ts";
import type { Access, Operation, ScopArray, Statement } from "../scop/model.ts";
import { effectsOf, inputsOf, neededBy, withOperations } from "../scop/operations.ts";
import { expanded, ownCopy } from "./expand.ts";

function converted(opcode: "zext" | "trunc", value: Exclude<Operation, { kind: "store" }>, type: Type): Operation {
  const instruction = createTemplate(opcode, type, [constPoison(value.type)]);
  return { kind: "compute", type, instruction, operands: [value], speculatable: true };
}

/** The statement in two parts, of which `isLate` says what goes second. The scalars between them are added to `arrays`. */
export function cutInTwo(
  statement: Statement,
  part: string,
  isLate: (operation: Operation) => boolean,
  arrays: ScopArray[],
): Statement[] {
  const { name, operations, loops } = statement;
  const late = operations.filter(isLate);
  const handed = [...new Set(late.flatMap(inputsOf))].filter(
    (input) => !isLate(input) && input.kind !== "invariant" && input.kind !== "index",
  );
  const [stores, loads]: Operation[][] = [[], []];
  const replacements = new Map<Operation, Operation>();
  for (const value of handed) {
    if (value.kind === "store") continue;
    // A vector of single bits would have to be stored lane by lane.
    const type = value.type === i1 ? i32 : value.type;
    const array = expanded(`${name}_handed${arrays.length}`, type, loops.length);
    const access = (): Access => ownCopy(array, statement);
    const load = { kind: "load", type, access: access() } as const;
    const stored = type === value.type ? value : converted("zext", value, type);
    arrays.push(array);
    stores.push(...(stored === value ? [] : [stored]), { kind: "store", access: access(), value: stored });
    if (stored !== value) loads.push(load);
    replacements.set(value, stored === value ? load : converted("trunc", load, i1));
  }
  const pruned = (half: Statement): Statement => ({ ...half, operations: neededBy(half.operations, effectsOf(half)) });
  const free = operations.filter((operation) => !isLate(operation));
  const early = withOperations({ ...statement, name: `${name}_${part}`, operations: [...free, ...stores] });
  const kept = neededBy(operations, late, (operation) => (replacements.has(operation) ? [] : inputsOf(operation)));
  const rest = withOperations({ ...statement, operations: kept }, undefined, undefined, replacements);
  return [pruned(early), pruned({ ...rest, operations: [...loads, ...rest.operations] })];
}
