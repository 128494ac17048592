/** A plan as text: its loops, outermost first, with the part that each one plays. */
import type { Piece, Role, Step } from "./piece.ts";
import { depthOf, type Plan } from "./plan.ts";

/** The loop of the source that a step stands for, or the sum of those that it is skewed across. */
export function stepName({ statement }: Piece, { form }: Step): string {
  const terms = form.counters.flatMap((coefficient, at) =>
    coefficient === 0 ? [] : [`${coefficient === 1 ? "" : `${coefficient}*`}${statement.loops[at].name}`],
  );
  return terms.join("+").replace(/\+-/g, "-").replace(/-1\*/g, "-") || "0";
}

function roleText(role: Role): string {
  if (role.kind === "panel") return `panel tiles, in strips of ${role.strip}`;
  if (role.kind === "plain" && role.speculated) return `sequential, speculated on ${role.speculated} lanes`;
  if (role.kind === "plain") return role.parallel ? "parallel" : role.reduction ? "reduction" : "sequential";
  if (role.kind === "tile") return `tiles of ${role.size}`;
  const what = role.kind === "jam" ? `unroll-and-jam by ${role.size}` : `${role.size} lanes`;
  return role.parallel ? what : `${what}, on a wavefront`;
}

function linesOf(plan: Plan): string[] {
  if (plan.kind === "sequence") return plan.children.flatMap(linesOf);
  if (plan.kind === "leaf") {
    const packed = new Set(plan.piece.packed.map(({ array }) => array.name));
    return [`${plan.piece.statement.name}${packed.size > 0 ? `, with ${[...packed].join(" and ")} packed` : ""}`];
  }
  const names = new Set(plan.inside.map((piece) => stepName(piece, piece.steps[depthOf(plan)])));
  return [`for ${[...names].join(", ")}: ${roleText(plan.role)}`, ...linesOf(plan.body).map((line) => `  ${line}`)];
}

export function printLoops(plan: Plan): string {
  return `${linesOf(plan).join("\n")}\n`;
}
