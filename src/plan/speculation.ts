/**
 * A running maximum, with perhaps its place, chains all the iterations of a loop, yet changes in few of them. So lanes
 * test a vector of iterations against the state as it stands, and pass over them if none would change it. Otherwise those
 * iterations run in order (Baghsorkhi, Vasudevan and Wu, "FlexVec", 2016). Ties and NaNs thus go as they did.
 */
import { constBool, constPoison, createTemplate, i1, isCompare, type Predicate, type Type } from "../ir/index.ts";
import type { Access, Operation, ScopArray, Statement, Store } from "../scop/model.ts";
import { accessesMemory, haveSameSubscripts, inputsOf, mayWriteErrno, operatorOf } from "../scop/operations.ts";
import { involves } from "../scop/polynomial.ts";

const [NO, YES] = [false, true].map((truth): Operation => ({ kind: "invariant", type: i1, value: constBool(truth) }));
const choice = (condition: Operation, whenTrue: Operation, whenFalse: Operation): Operation =>
  whenTrue === whenFalse ? whenTrue : { kind: "select", type: i1, condition, whenTrue, whenFalse };

/** For each minimum and maximum, how the old value compares with a new one that it may give way to. */
const GIVES_WAY: Partial<Record<string, Predicate>> = {
  smax: "slt",
  umax: "ult",
  smin: "sgt",
  umin: "ugt",
  maxnum: "ule",
  minnum: "uge",
};

const predicateOf = (step: Operation): Predicate | undefined =>
  step.kind === "compute" ? GIVES_WAY[operatorOf(step)] : undefined;

function comparison(predicate: Predicate, type: Type, operands: readonly Operation[]): Operation {
  const instruction = createTemplate(type.kind === "float" ? "fcmp" : "icmp", i1, [
    constPoison(type),
    constPoison(type),
  ]);
  instruction.predicate = predicate;
  return { kind: "compute", type: i1, instruction, operands, speculatable: true };
}

export function isOldValue(value: Operation, { access }: Store): boolean {
  return value.kind === "load" && !value.guard && haveSameSubscripts(value.access, access);
}

/** A condition without which the store changes nothing. */
function changeBy({ operations }: Statement, store: Store): Operation {
  const changes = new Map<Operation, Operation>();
  const changeTo = (value: Operation): Operation => changes.get(value) ?? YES;
  for (const step of operations) {
    const [predicate, inputs] = [predicateOf(step), inputsOf(step)];
    const old = inputs.findIndex((input) => changeTo(input) === NO);
    if (predicate && old >= 0)
      changes.set(step, comparison(predicate, store.access.type, [inputs[old], inputs[1 - old]]));
    else if (isOldValue(step, store)) changes.set(step, NO);
    else if (step.kind === "select")
      changes.set(step, choice(step.condition, changeTo(step.whenTrue), changeTo(step.whenFalse)));
  }
  return store.guard ? choice(store.guard, changeTo(store.value), NO) : changeTo(store.value);
}

/** All that a condition is computed from, itself included. */
function inputsBehind(condition: Operation): Set<Operation> {
  const needed = new Set([condition]);
  for (const operation of needed) for (const input of inputsOf(operation)) needed.add(input);
  return needed;
}

/** Whether an access stays in place while the statement's innermost loop runs. */
function isFixed({ domain }: Statement, { pointer, offset, subscripts }: Access): boolean {
  const { dimension } = domain;
  return pointer === undefined && !involves(offset, dimension - 1) && subscripts.every((row) => row?.[dimension] === 0);
}

/**
 * A statement's conditions, if lanes may test them and they are seldom true: each compares the state with something.
 * Behind a lane that changes the state, the others are wrong, so nothing that depends on it may trap.
 */
function conditionsOf(statement: Statement, state: ReadonlySet<ScopArray>): Operation[] | undefined {
  const { operations } = statement;
  const stateful = new Set<Operation>();
  for (const step of operations) {
    const isState = accessesMemory(step) && state.has(step.access.array);
    if (mayWriteErrno(step) || (isState && !isFixed(statement, step.access))) return undefined;
    if (isState || inputsOf(step).some((input) => stateful.has(input))) stateful.add(step);
  }
  const mayTrap = (step: Operation): boolean =>
    stateful.has(step) &&
    (step.kind === "load"
      ? inputsOf(step).some((input) => stateful.has(input))
      : step.kind === "compute" && !step.speculatable);
  const compares = (step: Operation): boolean =>
    step.kind === "compute" &&
    isCompare(step.instruction) &&
    /[gl][te]$/.test(step.instruction.predicate) &&
    step.operands.some((input) => stateful.has(input));
  const conditions = operations.flatMap((step) => (step.kind === "store" ? changeBy(statement, step) : []));
  const areFit = conditions
    .map((condition) => [...inputsBehind(condition)])
    .every((needed) => needed.some(compares) && !needed.some(mayTrap));
  return areFit ? conditions : undefined;
}

/** For each statement of an innermost loop, the conditions under which an iteration does anything. Undefined unless all have such. */
export function speculationOf(statements: readonly Statement[]): Operation[][] | undefined {
  const state = new Set(
    statements.flatMap(({ operations }) =>
      operations.flatMap((step) => (step.kind === "store" ? step.access.array : [])),
    ),
  );
  const conditions = statements.map((statement) => conditionsOf(statement, state));
  return conditions.every((own) => own !== undefined) ? conditions : undefined;
}
