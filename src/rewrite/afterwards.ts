/**
 * Cuts from the outermost loop the work that depends on its order, such as a sum or a histogram. What is left is
 * parallel, and passes its terms on through private scalars to statements that apply them afterwards, in order.
 */
import { constPoison, createTemplate, i1, i32, type Type } from "../ir/index.ts";
import { variableRow } from "../presburger/row.ts";
import type { Dependence } from "../scop/dependences.ts";
import { markerOf } from "../scop/irregular/markers.ts";
import type { Access, Operation, PrivateArray, Scop, ScopArray, Statement } from "../scop/model.ts";
import { accessesMemory, effectsOf, inputsOf, neededBy, withOperations } from "../scop/operations.ts";
import { ZERO } from "../scop/polynomial.ts";

/** The operations on the arrays through which one iteration depends on another, and all that they feed. */
function orderedOperations({ statements }: Scop, dependences: readonly Dependence[]): Set<Operation> {
  const arrays = new Set(dependences.flatMap(({ level, source }) => (level === 0 ? [source.accesses[0].array] : [])));
  const ordered = new Set<Operation>();
  for (let known = -1; known < arrays.size; ) {
    known = arrays.size;
    for (const operation of statements.flatMap(({ operations }) => operations)) {
      const touches = accessesMemory(operation) && arrays.has(operation.access.array);
      if (!touches && !inputsOf(operation).some((input) => ordered.has(input))) continue;
      ordered.add(operation);
      if (operation.kind === "store") arrays.add(operation.access.array);
    }
  }
  return ordered;
}

function converted(opcode: "zext" | "trunc", value: Exclude<Operation, { kind: "store" }>, type: Type): Operation {
  const instruction = createTemplate(opcode, type, [constPoison(value.type)]);
  return { kind: "compute", type, instruction, operands: [value], speculatable: true };
}

/** The statement's parallel part, and its ordered one. The scalars between them are added to `arrays`. */
function cut(statement: Statement, ordered: ReadonlySet<Operation>, arrays: ScopArray[]): Statement[] {
  const { name, operations, domain } = statement;
  const late = operations.filter((operation) => ordered.has(operation));
  const handed = [...new Set(late.flatMap(inputsOf))].filter(
    (input) => !ordered.has(input) && input.kind !== "invariant" && input.kind !== "index",
  );
  const [stores, loads]: Operation[][] = [[], []];
  const replacements = new Map<Operation, Operation>();
  for (const [at, value] of handed.entries()) {
    if (value.kind === "store") continue;
    // A vector of single bits would have to be stored lane by lane.
    const type = value.type === i1 ? i32 : value.type;
    const array: PrivateArray = {
      kind: "private",
      name: `${name}_term${at}`,
      type,
      depth: 1,
      extents: [],
      isResult: false,
    };
    const subscripts = [variableRow(domain.dimension, domain.dimension - 1)];
    const access = (): Access => ({ array, type, alignment: 1, subscripts, offset: ZERO });
    const load = { kind: "load", type, access: access() } as const;
    const stored = type === value.type ? value : converted("zext", value, type);
    arrays.push(array);
    stores.push(...(stored === value ? [] : [stored]), { kind: "store", access: access(), value: stored });
    if (stored !== value) loads.push(load);
    replacements.set(value, stored === value ? load : converted("trunc", load, i1));
  }
  const pruned = (part: Statement): Statement => ({ ...part, operations: neededBy(part.operations, effectsOf(part)) });
  const free = operations.filter((operation) => !ordered.has(operation));
  const early = withOperations({ ...statement, name: `${name}_early`, operations: [...free, ...stores] });
  const kept = neededBy(operations, late, (operation) => (replacements.has(operation) ? [] : inputsOf(operation)));
  const rest = withOperations({ ...statement, operations: kept }, undefined, undefined, replacements);
  return [pruned(early), pruned({ ...rest, operations: [...loads, ...rest.operations] })];
}

/** Undefined if the ordered work is within an inner loop, or decides what the rest does. */
export function withOrderedWorkAfterwards(
  scop: Scop,
  dependences: readonly Dependence[],
): { scop: Scop; late: ReadonlySet<Statement> } | undefined {
  const ordered = orderedOperations(scop, dependences);
  const late = new Set<Statement>();
  if (ordered.size === 0) return { scop, late };
  if ([...ordered].some((step) => step.kind === "compute" && markerOf(step.instruction) !== undefined))
    return undefined;
  const arrays = [...scop.arrays];
  const statements: Statement[] = [];
  for (const statement of scop.statements) {
    const isOrdered = statement.loops.length > 0 && statement.operations.some((operation) => ordered.has(operation));
    if (isOrdered && statement.loops.length > 1) return undefined;
    const parts = isOrdered ? cut(statement, ordered, arrays) : [statement];
    if (isOrdered) late.add(parts[1]);
    statements.push(...parts.filter(({ operations }) => operations.length > 0));
  }
  return { scop: { ...scop, statements, arrays }, late };
}
