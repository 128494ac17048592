/** A choice of loops for a SCoP: a schedule tree whose bands have one member each, and say how it is to run. */
import { enterLoop, type Piece, type Role } from "./piece.ts";
import type { Axis } from "./problem.ts";

export type Plan = LeafPlan | SequencePlan | LoopPlan;

/** A piece with no counters of its own left. */
export interface LeafPlan {
  readonly kind: "leaf";
  readonly piece: Piece;
}

export interface SequencePlan {
  readonly kind: "sequence";
  readonly children: readonly Plan[];
}

export interface LoopPlan {
  readonly kind: "loop";
  readonly role: Role;
  /** The pieces as they are just outside the loop, and just inside it. */
  readonly outside: readonly Piece[];
  readonly inside: readonly Piece[];
  readonly body: Plan;
  /** Whether threads share it, if a user has said. */
  readonly threads?: boolean;
}

export function sequenceOf(plans: readonly Plan[]): Plan {
  const children = plans.flatMap((plan) => (plan.kind === "sequence" ? plan.children : [plan]));
  return children.length === 1 ? children[0] : { kind: "sequence", children };
}

export interface Level {
  readonly axis: Axis;
  readonly role: Role;
}

/** Loops nested around all the pieces, outermost first. */
export function nest(
  pieces: readonly Piece[],
  levels: readonly Level[],
  body: (inside: readonly Piece[]) => Plan,
): Plan {
  if (levels.length === 0) return body(pieces);
  const [{ axis, role }, ...inner] = levels;
  const inside = pieces.map((piece, at) => enterLoop(piece, axis[at], role));
  return { kind: "loop", role, outside: pieces, inside, body: nest(inside, inner, body) };
}

export function leavesOf(plan: Plan): Piece[] {
  if (plan.kind === "leaf") return [plan.piece];
  return plan.kind === "loop" ? leavesOf(plan.body) : plan.children.flatMap(leavesOf);
}

/** How many loops lie outside this one. */
export function depthOf(loop: LoopPlan): number {
  return loop.outside[0].steps.length;
}

/** The nominal number of iterations. */
export function tripsOf(loop: LoopPlan): number {
  const depth = depthOf(loop);
  return Math.max(...loop.inside.map(({ steps }) => steps[depth].trips));
}

export function isLockstep(role: Role): role is Extract<Role, { kind: "jam" | "lanes" }> {
  return role.kind === "jam" || role.kind === "lanes";
}

/** Iterations in step that depend on each other, so that the loop inside has to keep them apart. */
export function isWavefrontRole(role: Role): boolean {
  return isLockstep(role) && !role.parallel;
}

export const SEQUENTIAL: Role = { kind: "plain", parallel: false, reduction: false };
export const PARALLEL: Role = { kind: "plain", parallel: true, reduction: false };

/** The nominal number of a leaf's instances in one run of the loop at `depth`. */
export function instancesFrom({ steps }: Piece, depth: number): number {
  return steps.slice(depth).reduce((count, { role, trips }) => count * trips * (isLockstep(role) ? role.size : 1), 1);
}

export function busiestLeaf(plan: Plan): Piece {
  return leavesOf(plan).reduce((best, piece) => (instancesFrom(piece, 0) > instancesFrom(best, 0) ? piece : best));
}
