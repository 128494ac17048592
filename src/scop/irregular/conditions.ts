/** Conditions as lists of facts that all hold. As with C's `&&`, each may be poison unless those before it hold. */
import { constBool, i1 } from "../../ir/index.ts";
import type { Operation } from "../model.ts";

export interface Fact {
  readonly condition: Operation;
  readonly holds: boolean;
}

const isConstant = (operation: Operation, truth: boolean): boolean =>
  operation.kind === "invariant" && operation.value === constBool(truth);

export function includes(facts: readonly Fact[], { condition, holds }: Fact): boolean {
  return facts.some((fact) => fact.condition === condition && fact.holds === holds);
}

export function includesAll(facts: readonly Fact[], wanted: readonly Fact[]): boolean {
  return wanted.length <= facts.length && wanted.every((fact) => includes(facts, fact));
}

/** The facts that together say the same, if it is a conjunction or a negation. */
function partsOf({ condition, holds }: Fact): Fact[] | undefined {
  if (condition.kind === "select") {
    const { whenTrue, whenFalse } = condition;
    const [arm, isFirst] = isConstant(whenFalse, !holds) ? [whenTrue, true] : [whenFalse, false];
    if (!isFirst && !isConstant(whenTrue, !holds)) return undefined;
    const rest = isConstant(arm, holds) ? [] : [{ condition: arm, holds }];
    return [{ condition: condition.condition, holds: isFirst }, ...rest];
  }
  if (condition.kind !== "compute" || condition.type !== i1) return undefined;
  const { instruction, operands } = condition;
  if (instruction.opcode === "xor" && isConstant(operands[1], true)) return [{ condition: operands[0], holds: !holds }];
  return instruction.opcode === (holds ? "and" : "or")
    ? operands.map((part) => ({ condition: part, holds }))
    : undefined;
}

/** A test that passes once for each fact. Conditions share their parts, so a walk without it can take exponential time. */
function firstVisits(): (fact: Fact) => boolean {
  const seen = [new Set<Operation>(), new Set<Operation>()];
  return ({ condition, holds }) => !seen[Number(holds)].has(condition) && Boolean(seen[Number(holds)].add(condition));
}

/** What is known once a condition has turned out this way too. */
export function assuming(known: readonly Fact[], condition: Operation | undefined, holds = true): readonly Fact[] {
  if (condition === undefined) return known;
  const facts = [...known];
  const pending: Fact[] = [{ condition, holds }];
  const isNew = firstVisits();
  for (let fact = pending.pop(); fact !== undefined; fact = pending.pop()) {
    if (!isNew(fact)) continue;
    const parts = partsOf(fact);
    // Where all but one part of a false conjunction are known, that one is false.
    const open = parts ? undefined : partsOf({ ...fact, holds: !fact.holds })?.filter((part) => !implies(facts, part));
    if (parts) pending.push(...parts.reverse());
    else if (open?.length === 1) pending.push({ ...open[0], holds: !open[0].holds });
    else if (!includes(facts, fact)) facts.push(fact);
  }
  return facts;
}

function implies(facts: readonly Fact[], fact: Fact): boolean {
  const [pending, isNew] = [[fact], firstVisits()];
  for (const part of pending) {
    if (includes(facts, part)) continue;
    const parts = partsOf(part);
    if (parts === undefined) return false;
    pending.push(...parts.filter(isNew));
  }
  return true;
}
