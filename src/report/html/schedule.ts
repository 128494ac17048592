/** The schedule tree of a plan as a nested list: a band for each loop, sequences, and statements at the leaves. */
import type { Optimised } from "../../optimise/optimise.ts";
import type { Piece, Role } from "../../plan/piece.ts";
import { depthOf, type Plan } from "../../plan/plan.ts";
import { stepName } from "../../plan/print.ts";
import { Vocabulary } from "../c/vocabulary.ts";
import type { Locator } from "../entries.ts";
import { userPosition } from "../sites.ts";
import { html, type Markup } from "./markup.ts";

function roleText(role: Role): string {
  if (role.kind === "panel") return "panels that fit the cache";
  if (role.kind === "plain") return role.parallel ? "parallel" : role.reduction ? "reduction" : "in order";
  const manner = { tile: `tiles of ${role.size}`, jam: `unroll-and-jam by ${role.size}`, lanes: `${role.size} lanes` }[
    role.kind
  ];
  return role.parallel || role.kind === "tile" ? manner : `${manner}, wavefront`;
}

export function scheduleTree({ scop, plan: whole }: Optimised, locate: Locator): Markup {
  const words = new Vocabulary(scop);
  const statement = ({ statement: { operations, instruction } }: Piece): string => {
    const written = operations.flatMap((step) => (step.kind === "store" ? words.arrayName(step.access.array) : []));
    const position = userPosition(instruction?.debugLoc ?? null);
    return `writes ${[...new Set(written)].join(", ") || "nothing"}${position ? `, line ${locate(position).line}` : ""}`;
  };
  const node = (plan: Plan): Markup => {
    if (plan.kind === "leaf") return html`<li><span class="leaf">${statement(plan.piece)}</span></li>`;
    if (plan.kind === "sequence") return html`<li><span>sequence</span><ul>${plan.children.map(node)}</ul></li>`;
    const forms = new Set(plan.inside.map((piece) => stepName(piece, piece.steps[depthOf(plan)])));
    if (forms.size > 1) forms.delete("0");
    const band = html`<span class="band"><code>${[...forms].join(" | ")}</code>: ${roleText(plan.role)}</span>`;
    return html`<li>${band}<ul>${node(plan.body)}</ul></li>`;
  };
  return html`<ul class="tree">${node(whole)}</ul>`;
}
