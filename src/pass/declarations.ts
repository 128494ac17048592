/** Plugins are plain JavaScript, so what the types promise of a pass or an analysis is checked before it is planned. */
import { PassError } from "./errors.ts";
import { INSTALLATION } from "./units.ts";

type Fields = Readonly<Record<string, unknown>>;

const fieldsOf = (value: unknown): Fields => (typeof value === "object" && value !== null ? (value as Fields) : {});

export function isAnalysisKey(value: unknown): boolean {
  const { run, defaultImplementation, preserves } = fieldsOf(value);
  return typeof (defaultImplementation ?? run) === "function" && preserves === undefined;
}

/** Why `value` is no analysis. */
export function describeNonAnalysis(value: unknown): string {
  if (value === undefined) return "something undefined: is a name misspelt, or is there an import cycle?";
  if (typeof value === "string") return `the string '${value}': give the analysis itself, such as dominatorsAnalysis`;
  const { name } = fieldsOf(value);
  return `${typeof name === "string" ? `'${name}', which` : "something that"} is no analysis`;
}

function checkList(owner: string, verb: string, list: unknown, expected: string, words: readonly unknown[] = []): void {
  if (list === undefined) return;
  if (!Array.isArray(list)) throw new PassError(`'${verb}' of ${owner} must be ${expected}`);
  for (const entry of list)
    if (!isAnalysisKey(entry) && !words.includes(entry))
      throw new PassError(`${owner} ${verb} ${describeNonAnalysis(entry)}`);
}

export function checkDeclaration(kind: "pass" | "analysis", declaration: unknown): void {
  const { name, unit, run, requires, requiresTransitive, preserves } = fieldsOf(declaration);
  if (typeof name !== "string") throw new PassError(`each ${kind} must be an object with a name, a unit and run`);
  const owner = `${kind} '${name}'`;
  if (fieldsOf(unit).level === undefined) throw new PassError(`${owner} needs a unit, such as functionUnit`);
  if ((fieldsOf(unit).installation ?? INSTALLATION) !== INSTALLATION)
    throw new PassError(
      `${owner} uses another installation of Loopwright than the one that runs it. Import "loopwright" by that name ` +
        "and leave it out of bundles, or install it only once",
    );
  if (typeof run !== "function") throw new PassError(`${owner} needs a function 'run'`);
  if (run.constructor.name === "AsyncFunction") throw new PassError(`'run' of ${owner} cannot be async`);
  checkList(owner, "requires", requires, "an array of analyses");
  checkList(owner, "requiresTransitive", requiresTransitive, "an array of analyses");
  if (preserves !== "all" && preserves !== "cfg")
    checkList(owner, "preserves", preserves, `"all", "cfg" or an array of analyses`, ["cfg"]);
}
