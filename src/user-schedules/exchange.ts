/**
 * Matches schedule files with nests. A file is named `SOURCE.FUNCTION.NEST.yaml`, where `2` is the function's second
 * outermost loop, `2.1` the first loop inside that, and `2-4` the second to the fourth, modelled together.
 */

import type { Loop, LoopInfo } from "../analysis/index.ts";
import type { IRFunction, Module } from "../ir/index.ts";
import { planAsModelled } from "../optimise/search.ts";
import { type FunctionSchedules, GIVEN_BUDGET, type GivenPlan, type ScheduleExchange } from "../plan/given.ts";
import type { Settings } from "../plan/options.ts";
import type { Scop } from "../scop/model.ts";
import { BudgetExceededError, withBudget } from "../support/budget.ts";
import { hashOf } from "../support/hash.ts";
import type { Remark } from "../support/remark.ts";
import { printScheduleFile, ScheduleFile } from "./file.ts";
import { NamedScop } from "./sets.ts";
import { treeOfPlan } from "./tree-of-plan.ts";

export interface ScheduleFolders {
  /** Of the files that there are to import. */
  readonly names: readonly string[];
  read(name: string): { file: string; text: string };
  readonly write?: ((name: string, text: string) => void) | undefined;
}

const EXTENSION = ".yaml";
/** File systems allow 255 bytes in a name, and C++ symbols can be longer. */
const LONGEST_PART = 100;

/** Safe in any file system, and different for different texts but by rare chance. */
function namePart(text: string, unsafe: RegExp): string {
  const safe = text.replace(unsafe, "_").slice(0, LONGEST_PART);
  if (safe === text) return text;
  return `${safe}-${hashOf(text).toString(16)}`;
}

const sourcePrefix = ({ sourceFilename }: Module): string =>
  `${namePart((sourceFilename ?? "module").replace(/.*[\\/]/s, ""), /[^\w.+-]/g)}.`;

const prefixOf = (fn: IRFunction): string => `${sourcePrefix(fn.module)}${namePart(fn.name, /\W/g)}.`;

const AS_WRITTEN = "Loopwright leaves this nest as it is written.";
const REWRITTEN =
  "Loopwright rewrites this nest first, which no tree can say. This is its best for the nest as written.";

function exported(scop: Scop, settings: Settings, chosen: Pick<GivenPlan, "scop" | "plan"> | undefined): string {
  const named = new NamedScop(scop);
  if (chosen === undefined) return printScheduleFile(named, named.treeOver(named.asWritten()), [AS_WRITTEN]);
  const isOwn = chosen.scop === scop;
  const plan = isOwn ? chosen.plan : planAsModelled(scop, settings);
  return printScheduleFile(named, treeOfPlan(plan, named, settings.parallel), isOwn ? [] : [REWRITTEN]);
}

class Nests implements FunctionSchedules {
  private readonly numbers = new Map<Loop, string>();
  /** By their nest. */
  private readonly files: Map<string, ScheduleFile>;
  private readonly unused: Set<string>;

  constructor(
    private readonly fn: IRFunction,
    loops: LoopInfo,
    private readonly folders: ScheduleFolders,
    names: readonly string[],
  ) {
    for (const loop of loops.preorder()) {
      const place = (loop.parent?.children ?? loops.topLevel).indexOf(loop) + 1;
      this.numbers.set(loop, loop.parent ? `${this.numbers.get(loop.parent)}.${place}` : `${place}`);
    }
    this.files = new Map(
      names.map((name) => {
        const { text, file } = folders.read(name);
        return [name.slice(prefixOf(fn).length, -EXTENSION.length), new ScheduleFile(text, file)];
      }),
    );
    this.unused = new Set(this.files.keys());
  }

  get hasPlans(): boolean {
    return this.files.size > 0;
  }

  private nameOf({ extent: { loops } }: Scop): string {
    const [first, last] = [loops[0], loops[loops.length - 1]].map((loop) => this.numbers.get(loop) ?? "");
    return first === last ? first : `${first}-${last.replace(/.*\./, "")}`;
  }

  has(scop: Scop): boolean {
    return this.files.has(this.nameOf(scop));
  }

  isGivenInParts(scop: Scop): boolean {
    const numbers = scop.extent.loops.map((loop) => this.numbers.get(loop));
    const isPart = (nest: string): boolean => numbers.some((number) => `${nest}.`.startsWith(`${number}.`));
    return !this.has(scop) && [...this.unused].some(isPart);
  }

  planFor(scop: Scop, settings: Settings): GivenPlan | undefined {
    const name = this.nameOf(scop);
    this.unused.delete(name);
    return this.files.get(name)?.planFor(scop, settings);
  }

  record(scop: Scop, settings: Settings, chosen: Pick<GivenPlan, "scop" | "plan"> | undefined): void {
    const { write } = this.folders;
    if (write === undefined || scop.statements.length === 0) return;
    const name = this.nameOf(scop);
    try {
      const text = this.files.get(name)?.text ?? withBudget(GIVEN_BUDGET, () => exported(scop, settings, chosen));
      write(prefixOf(this.fn) + name + EXTENSION, text);
    } catch (error) {
      if (!(error instanceof BudgetExceededError)) throw error;
    }
  }

  close(): void {
    for (const nest of this.unused)
      this.files
        .get(nest)
        ?.refuse(`'${this.fn.name}' has no nest ${nest} that Loopwright can model; export its schedules again`);
  }
}

export function scheduleExchange(folders: ScheduleFolders): ScheduleExchange {
  const under = (prefix: string): string[] =>
    folders.names.filter((name) => name.startsWith(prefix) && name.endsWith(EXTENSION));
  return {
    hasPlansFor: (fn) => under(prefixOf(fn)).length > 0,
    open: (fn, loops) => new Nests(fn, loops, folders, under(prefixOf(fn))),
    strays(module): Remark[] {
      const known = new Set(module.functions.flatMap((fn) => (fn.isDeclaration ? [] : under(prefixOf(fn)))));
      return under(sourcePrefix(module))
        .filter((name) => !known.has(name))
        .map((name) => ({
          kind: "warning",
          function: name.slice(sourcePrefix(module).length).split(".")[0],
          message: `the schedule ${name} is not used, because the file has no such function`,
        }));
    },
  };
}
