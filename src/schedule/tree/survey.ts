/** One pass over a whole tree, for its names and its size. */
import type { Space } from "../../presburger/space.ts";
import { InputError } from "../../support/located-error.ts";
import { childrenOf, type ScheduleNode, type ScheduleTree } from "./nodes.ts";

/** The most nodes, band members and statement dimensions along one path, so that walking a tree may recurse. */
export const MAX_TREE_DEPTH = 200;

export const TOO_DEEP = `a schedule tree may nest ${MAX_TREE_DEPTH} nodes, band members and statement dimensions`;

function contentsOf(node: ScheduleTree | ScheduleNode): readonly { readonly space: Space }[] {
  switch (node.kind) {
    case "domain":
      return node.domain.members;
    case "filter":
      return node.filter.members;
    case "context":
      return [node.context];
    case "guard":
      return [node.guard];
    case "extension":
      return node.extension.members;
    case "expansion":
      return node.expansion.members;
    case "band":
      return [...node.members.flatMap(({ schedule }) => schedule.members), ...(node.isolate ? [node.isolate] : [])];
    default:
      return [];
  }
}

export interface Survey {
  readonly parameters: ReadonlySet<string>;
  readonly statements: ReadonlySet<string>;
}

/** Throws an `InputError` for a tree beyond `MAX_TREE_DEPTH`. */
export function surveyTree(tree: ScheduleTree): Survey {
  const parameters = new Set<string>();
  const statements = new Set<string>();
  let widest = 0;
  const visit = (node: ScheduleTree | ScheduleNode, above: number): void => {
    for (const { space } of contentsOf(node)) {
      for (const name of space.parameters) parameters.add(name);
      if (space.output.name === undefined) continue;
      statements.add(space.output.name);
      widest = Math.max(widest, space.output.size);
    }
    const depth = above + (node.kind === "band" ? Math.max(1, node.members.length) : 1);
    if (depth + widest > MAX_TREE_DEPTH) throw new InputError(TOO_DEEP);
    for (const child of childrenOf(node)) visit(child, depth);
  };
  visit(tree, 0);
  return { parameters, statements };
}
