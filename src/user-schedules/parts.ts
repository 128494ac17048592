/** Cuts a SCoP's statements into convex parts that a tree treats alike, and checks that it runs each instance once. */
import type { BasicSet } from "../presburger/basic-set.ts";
import { intersectPieces, subtractPieces } from "../presburger/difference.ts";
import type { Floor } from "../presburger/floors.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import type { Row } from "../presburger/row.ts";
import type { Tuple } from "../presburger/space.ts";
import { flatten, type Level } from "../schedule/dependences/times.ts";
import { descendantsOf } from "../schedule/tree/navigate.ts";
import type { ScheduleTree } from "../schedule/tree/nodes.ts";
import { surveyTree } from "../schedule/tree/survey.ts";
import type { Statement } from "../scop/model.ts";
import { didYouMean } from "../support/suggest.ts";
import { ScheduleError } from "./schedule-error.ts";
import type { NamedScop } from "./sets.ts";
import { Witness } from "./witness.ts";

/** Its variables are the parameters, the statement's counters and then `floors`. */
export interface Part {
  readonly statement: Statement;
  /** The statement as the tree writes it. */
  readonly tuple: Tuple;
  readonly floors: readonly Floor[];
  readonly domain: Polyhedron;
  /** The path to its leaf, and its value at each level. */
  readonly levels: readonly Level[];
  readonly values: readonly Row[];
}

function requireKnownNames(tree: ScheduleTree, { parameters }: NamedScop): void {
  const extension = descendantsOf(tree).find(({ kind }) => kind === "extension");
  if (extension) throw new ScheduleError("an extension adds instances, and the nest has no code for them", extension);
  for (const name of surveyTree(tree).parameters)
    if (!parameters.includes(name))
      throw new ScheduleError(`the nest has no parameter '${name}'${didYouMean(name, parameters)}`);
}

export function partsOf(tree: ScheduleTree, named: NamedScop): Part[] {
  requireKnownNames(tree, named);
  const { scop, parameters } = named;
  const { placements } = flatten(tree);
  const keys = new Set(scop.statements.map((statement) => named.tupleOf(statement).key));
  const stranger = placements.map(({ times }) => times.space.input).find(({ key }) => !keys.has(key));
  if (stranger)
    throw new ScheduleError(`the nest has no statement ${stranger.name ?? "without a name"} in ${stranger.size} loops`);
  return scop.statements.flatMap((statement) => {
    const instances = named.instancesOf(statement);
    const own = placements.filter(({ times }) => times.space.input.key === instances.tuple.key);
    const written = own[0]?.times.space.input;
    const tuple = written?.labels.every(Boolean) ? written : instances.tuple;
    const refuse = (points: BasicSet, what: string, level?: Level): never => {
      const witness = new Witness(points.polyhedron, parameters);
      throw new ScheduleError(
        `this schedule ${what.replace("%", witness.instance(tuple))}${witness.when}`,
        level?.node,
      );
    };
    const possible = instances.intersectParameters(named.context).pieces;
    const taken: BasicSet[] = [];
    const parts = own.flatMap(({ times, levels }) =>
      times
        .withParameters(parameters)
        .intersectDomain(instances)
        .pieces.flatMap(({ domain, values }): Part[] => {
          const [present] = intersectPieces([domain], possible);
          if (present === undefined) return [];
          const [twice] = intersectPieces([present], taken);
          if (twice)
            refuse(
              twice,
              "runs % twice",
              levels.findLast(({ node }) => node.kind !== "band"),
            );
          taken.push(present);
          const { floors, polyhedron, rows } = domain.withForms(values);
          return [{ statement, tuple, floors, domain: polyhedron, levels, values: rows }];
        }),
    );
    const [missing] = subtractPieces(possible, taken);
    return missing ? refuse(missing, "never runs %") : parts;
  });
}
