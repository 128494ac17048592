import { InputError } from "../support/located-error.ts";
import { didYouMean } from "../support/suggest.ts";
import { invalidateAnalyses, printAnalysis, requireAnalysis, unrelatedTo, verifyAnalysis } from "./analysis-passes.ts";
import { blame, PassError } from "./errors.ts";
import { isGroup } from "./requirements.ts";
import type { AnalysisKey, AnyPass, Unit } from "./types.ts";
import { blockUnit, functionUnit, moduleUnit } from "./units.ts";

/** A pass that takes parameters, as in `name<first;second=2>`, or a name for several passes. */
export interface PassFactory {
  readonly name: string;
  readonly description?: string;
  create(parameters: readonly string[]): readonly AnyPass[];
}

/** What a registry is made of, and what a plugin exports. */
export interface PassLibrary {
  readonly passes?: readonly (AnyPass | PassFactory)[];
  /** Each gives `require<name>` and, if it can print, `print<name>`. */
  readonly analyses?: readonly AnalysisKey[];
}

/** A name, with or without parameters. */
export const ELEMENT_PATTERN = String.raw`[^\s,()<>]+(?:<[^<>]*>)?`;
const ELEMENT_NAME = new RegExp(`^${ELEMENT_PATTERN}$`);

/** The names that the text of a pipeline can use. */
export class PassRegistry {
  readonly passes = new Map<string, AnyPass | PassFactory>([
    ["invalidate<all>", { ...invalidateAnalyses("all", []), description: "Drop every cached result" }],
  ]);
  readonly analyses = new Map<string, AnalysisKey>();
  readonly units = new Map<string, Unit<unknown>>(
    [moduleUnit, functionUnit, blockUnit].map((unit) => [unit.name, unit]),
  );

  add({ passes = [], analyses = [] }: PassLibrary): this {
    for (const pass of passes) this.enter(this.passes, "passes", pass);
    for (const analysis of analyses) this.enter(this.analyses, "analyses", analysis);
    return this;
  }

  /** The passes that one element of a pipeline stands for. */
  lookUp(text: string): readonly AnyPass[] {
    const [, name = text, inner] = /^([^<]*)<(.*)>$/s.exec(text) ?? [];
    const entry = this.passes.get(text) ?? this.passes.get(name);
    if (entry !== undefined && "create" in entry)
      return created(entry, entry.name === text || !inner ? [] : inner.split(";"));
    if (entry !== undefined && (entry.name === text || inner === "")) return [entry];
    const analysis = this.analyses.get(inner);
    if (analysis !== undefined && name === "require") return [requireAnalysis(analysis)];
    if (analysis !== undefined && name === "print") return [printAnalysis(analysis)];
    if (analysis !== undefined && name === "verify") return [verifyAnalysis(analysis)];
    if (analysis !== undefined && name === "invalidate")
      return [invalidateAnalyses(inner, unrelatedTo(analysis, this.analyses.values()))];
    if (entry !== undefined && name !== "verify") throw new InputError(`the pass '${name}' takes no parameters`);
    if (this.analyses.has(text))
      throw new InputError(`'${text}' is an analysis: write require<${text}> or print<${text}>`);
    throw new InputError(`unknown pass '${text}'${didYouMean(text, this.allNames())}`);
  }

  private *allNames(): Iterable<string> {
    yield* this.passes.keys();
    for (const name of this.analyses.keys())
      for (const verb of ["require", "print", "verify", "invalidate"]) yield `${verb}<${name}>`;
  }

  private enter<Entry extends AnyPass | PassFactory | AnalysisKey>(
    table: Map<string, Entry>,
    kind: string,
    entry: Entry,
  ): void {
    if (!ELEMENT_NAME.test(entry.name)) throw new PassError(`the name '${entry.name}' cannot be written in a pipeline`);
    if ((table.get(entry.name) ?? entry) !== entry) throw new PassError(`two ${kind} are named '${entry.name}'`);
    table.set(entry.name, entry);
    if ("unit" in entry) this.units.set(entry.unit.name, entry.unit);
  }
}

function created(factory: PassFactory, parameters: readonly string[]): readonly AnyPass[] {
  try {
    const passes = factory.create(parameters);
    if (!Array.isArray(passes)) throw new Error("'create' must return an array of passes");
    return passes;
  } catch (error) {
    throw blame(error, `pass '${factory.name}'`, `the parameters <${parameters.join(";")}>`);
  }
}

/** The text of `-print-passes`. */
export function listPasses(registry: PassRegistry): string {
  const sections = new Map<string, { name: string; description?: string }[]>();
  const file = (title: string, entry: { name: string; description?: string }): void => {
    sections.set(title, [...(sections.get(title) ?? []), entry]);
  };
  for (const pass of registry.passes.values())
    file("unit" in pass ? `Passes over a ${pass.unit.name}` : "Passes with parameters", pass);
  for (const key of registry.analyses.values())
    file(isGroup(key) ? "Analysis groups" : `Analyses of a ${key.unit.name}`, key);
  const lines = [...sections].flatMap(([title, entries]) => [
    `${title}:`,
    ...entries.map(({ name, description = "" }) => `  ${name.padEnd(26)} ${description}`.trimEnd()),
  ]);
  return `${lines.join("\n")}\n`;
}
