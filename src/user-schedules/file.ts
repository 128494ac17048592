/** The text of one nest's schedule file: YAML around isl's notation. docs/your-own-schedules.md gives the format. */
import { debugPosition, type MDNode } from "../ir/index.ts";
import { GIVEN_BUDGET, type GivenPlan } from "../plan/given.ts";
import type { Settings } from "../plan/options.ts";
import { UnionRelation, UnionSet } from "../presburger/unions.ts";
import { leaf, type ScheduleTree } from "../schedule/tree/nodes.ts";
import { TreeReader } from "../schedule/tree/parse.ts";
import { printScheduleTree } from "../schedule/tree/print.ts";
import type { Scop } from "../scop/model.ts";
import { BudgetExceededError, withBudget } from "../support/budget.ts";
import { InputError, LocatedError } from "../support/located-error.ts";
import { planOfTree } from "./plan-of-tree.ts";
import { ScheduleError } from "./schedule-error.ts";
import { NamedScop } from "./sets.ts";

const VERSION = 1;
const KEYS = ["version", "parameters", "arrays", "context", "domain", "reads", "writes", "dependences", "schedule"];
const STALE = "the nest has changed since this was exported";

function lineOf(location: MDNode | null | undefined): string {
  const position = debugPosition(location ?? null);
  return position ? ` at line ${position.line}` : "";
}

/** `notes` become comments. */
export function printScheduleFile(named: NamedScop, tree: ScheduleTree, notes: readonly string[]): string {
  const { scop, parameters, arrays, context } = named;
  const statements = scop.statements.map(({ name, instruction }) => name + lineOf(instruction?.debugLoc));
  const sets = {
    context,
    domain: tree.domain,
    reads: named.accesses("load"),
    writes: named.accesses("store"),
    dependences: named.dependences(),
  };
  return [
    ...[`Statements: ${statements.join(", ")}.`, ...notes].map((note) => `# ${note}`),
    `version: ${VERSION}`,
    `parameters: [${parameters.join(", ")}]`,
    `arrays: [${arrays.join(", ")}]`,
    ...Object.entries(sets).map(([key, set]) => `${key}: "${set}"`),
    "schedule:",
    printScheduleTree(tree).replace(/^(?=.)/gm, "  "),
  ].join("\n");
}

/** All its faults are `LocatedError`s. */
export class ScheduleFile extends TreeReader {
  private readonly values: ReadonlyMap<string, unknown>;
  private readonly schedule: ScheduleTree;

  constructor(text: string, file: string) {
    super(text, file);
    const { root } = this;
    const version = this.valuesOf(root, "'version: 1' and a 'schedule'").get("version");
    if (version === undefined) this.fail(root, `a schedule file starts with 'version: ${VERSION}'`);
    const { value } = this.scalar(version);
    if (value !== `${VERSION}`)
      this.fail(version, `this release reads schedules of version ${VERSION}, not '${value}'`);
    this.requireKeys(root, KEYS, "a schedule file");
    this.values = this.valuesOf(root, "");
    if (!this.values.has("schedule")) this.fail(root, "this file has no 'schedule'");
    this.schedule = this.tree(this.values.get("schedule"));
  }

  refuse(reason: string): never {
    return this.fail(this.root, reason);
  }

  /** The file's names stand for the model's, in order. */
  private names(key: "parameters" | "arrays", own: readonly string[]): readonly string[] {
    const place = this.values.get(key);
    if (place === undefined) return own;
    const names = this.items(place).map((item) => `${this.scalar(item).value}`);
    if (names.length !== own.length) this.fail(place, `${STALE}: it now has ${own.length} ${key}`);
    if (new Set(names).size < names.length) this.fail(place, `two ${key} have the same name`);
    return names;
  }

  private requireFresh(named: NamedScop): void {
    const compare = (
      key: string,
      parse: (text: string) => UnionSet | UnionRelation,
      now: UnionSet | UnionRelation,
    ): void => {
      const place = this.values.get(key);
      if (place === undefined) return;
      const [then, own] = [this.notation(place, parse), now].map((union) =>
        (union instanceof UnionRelation ? union.wrap() : union).intersectParameters(named.context),
      );
      if (!then.isEqual(own)) this.fail(place, `${STALE}: '${key}' would now be ${now}`);
    };
    compare("domain", UnionSet.parse, named.treeOver(leaf).domain);
    compare("writes", UnionRelation.parse, named.accesses("store"));
    compare("reads", UnionRelation.parse, named.accesses("load"));
  }

  planFor(scop: Scop, settings: Settings): GivenPlan {
    const own = new NamedScop(scop);
    const named = new NamedScop(scop, this.names("parameters", own.parameters), this.names("arrays", own.arrays));
    try {
      this.requireFresh(named);
      return { ...withBudget(GIVEN_BUDGET, () => planOfTree(this.schedule, named, settings)), origin: this.file };
    } catch (error) {
      const isOurs =
        error instanceof BudgetExceededError || (error instanceof InputError && !(error instanceof LocatedError));
      if (!isOurs) throw error;
      const node = error instanceof ScheduleError ? error.node : undefined;
      return this.fail((node && this.places.get(node)) ?? this.values.get("schedule"), error.message);
    }
  }
}
