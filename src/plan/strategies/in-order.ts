/** The input's own order for whatever counters are left. It is valid inside any valid outer loops. */
import { rowsEqual } from "../../presburger/row.ts";
import type { Dependence, Reference } from "../../scop/dependences.ts";
import { accessesMemory } from "../../scop/operations.ts";
import { asConstant, subtract } from "../../scop/polynomial.ts";
import { sourceAxis } from "../axes.ts";
import { heaviest, type Piece, type Role, sharedCount } from "../piece.ts";
import { nest, type Plan, sequenceOf } from "../plan.ts";

/** Given the plain role of an innermost loop and a way to build it in any, picks a plan. */
export type LanesChooser = (
  pieces: readonly Piece[],
  extent: number,
  build: (role: Role) => Plan,
  plain: Role & { kind: "plain" },
) => Plan;

/** The pieces in runs that share their loop at `level`. */
export function byLoop(pieces: readonly Piece[], level: number): Piece[][] {
  const groups: Piece[][] = [];
  for (const piece of pieces) {
    const loop = piece.statement.loops[level];
    const last = groups.at(-1);
    if (loop !== undefined && last?.[0].statement.loops[level] === loop) last.push(piece);
    else groups.push([piece]);
  }
  return groups;
}

/** Whether the outer loops already give the counter at `level` one value for all the pieces. */
function isSettled(pieces: readonly Piece[], level: number): boolean {
  const end = sharedCount(pieces[0]) + 1;
  const first = pieces[0].counters[level].slice(0, end);
  return pieces.every(
    ({ counters }) => rowsEqual(first, counters[level]) && counters[level].slice(end).every((entry) => entry === 0),
  );
}

/** Whether a dependence joins an access to a later one in the text, a constant number of elements away. */
function runsDown({ source, target }: Dependence, pieces: readonly Piece[]): boolean {
  const operations = pieces.flatMap(({ statement }) => statement.operations);
  const positions = ({ accesses }: Reference): number[] =>
    accesses.map((access) => operations.findIndex((step) => accessesMemory(step) && step.access === access));
  const stores = target.statement.operations.flatMap((step) =>
    step.kind === "store" && target.accesses.includes(step.access) ? operations.indexOf(step) : [],
  );
  const [from, to] = [source, target].map(({ accesses }) => accesses[0]);
  const gap = from.pointer || from.array.kind === "private" ? undefined : asConstant(subtract(from.offset, to.offset));
  return Boolean(gap) && Math.max(...positions(source)) < Math.min(...(source.writes ? positions(target) : stores));
}

/** `dependences` are those that the outer loops may not have carried. */
export function inOrder(
  pieces: readonly Piece[],
  dependences: readonly Dependence[],
  vectorise?: LanesChooser,
  level = 0,
): Plan {
  const plans = byLoop(pieces, level).map((group): Plan => {
    const axis = sourceAxis({ pieces: group }, level);
    if (axis === undefined) return { kind: "leaf", piece: group[0] };
    if (isSettled(group, level)) return inOrder(group, dependences, vectorise, level + 1);
    const loop = group[0].statement.loops[level];
    const carried = dependences.filter(
      (dependence) => dependence.level === level && dependence.source.statement.loops[level] === loop,
    );
    const parallel = carried.length === 0;
    const reduction = !parallel && carried.every(({ isReduction }) => isReduction);
    const build = (role: Role): Plan =>
      nest(group, [{ axis, role }], (inside) => inOrder(inside, dependences, vectorise, level + 1));
    const flowsDown = carried.every((dependence) => runsDown(dependence, group));
    const plain = { kind: "plain", parallel, reduction, flowsDown } as const;
    const isInnermost = group.every(({ own }) => own.length === 1 && own[0] === level);
    return vectorise && isInnermost ? vectorise(group, heaviest(group).extents[level], build, plain) : build(plain);
  });
  return sequenceOf(plans);
}
