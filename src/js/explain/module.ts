/** Entries for the functions of a JavaScript or TypeScript module. The module is read, and never run. */
import { type AnyNode, getLineInfo } from "acorn";
import type { LoopOptions } from "../../plan/options.ts";
import { bySource, Entries, type Entry, type Illustrator, type Position } from "../../report/entries.ts";
import { Declarations, type Importer } from "../build/declarations.ts";
import { History, Inputs } from "../compile/inputs.ts";
import { lowerKernel } from "../compile/lower/lower.ts";
import { isLoop, Source } from "../compile/source.ts";
import { optimise } from "../compile/translate.ts";
import { type Place, Refusal } from "../runtime/refusal.ts";
import type { CallSketch, Thing } from "../sketch/format.ts";
import { standInsFor } from "../sketch/stand-ins.ts";
import { type FunctionSite, isMethod, parametersOf, type Survey } from "../transform/survey.ts";
import { childrenOf, withoutTypes } from "../transform/syntax.ts";
import { callOf, type Subject, subjectsOf } from "./subjects.ts";

export interface Project {
  readonly importer: Importer;
  /** As the report is to show it. */
  readonly shortPath: (file: string) => string;
  siteOf(id: string): { readonly site: FunctionSite; readonly survey: Survey } | undefined;
}

function positionAt({ file, text }: Survey, offset: number): Position {
  const { line, column } = getLineInfo(text, offset);
  return { file, line, column: column + 1 };
}

/** The outermost loops under a node, but for those of the functions in `others`. */
function nestsUnder(root: AnyNode, others: ReadonlySet<AnyNode>): AnyNode[] {
  const nodes = childrenOf(root);
  for (const node of nodes) if (!isLoop(node) && !others.has(node)) nodes.push(...childrenOf(node));
  return nodes.filter(isLoop);
}

/** Gives each function in the call its text. Returns where each text starts, by the names that the function goes by. */
function fillInHelpers(call: CallSketch, project: Project): Map<string, Position> {
  const origins = new Map<string, Position>();
  const parts: [string, unknown][] = [["", call]];
  for (const [key, part] of parts) {
    if (typeof part !== "object" || part === null) continue;
    parts.push(...Object.entries(part));
    const thing = part as Thing;
    const found = thing.type === "Function" ? project.siteOf(thing.id ?? "") : undefined;
    if (found === undefined) continue;
    const { site, survey } = found;
    const [parent] = site.around;
    thing.text = survey.textOf(site);
    const origin = positionAt(survey, (isMethod(parent) && "key" in parent ? parent.key : site.node).start);
    for (const name of [key, site.name])
      origins.set(name, origins.get(name) ?? { ...origin, file: project.shortPath(origin.file) });
  }
  return origins;
}

class Explainer {
  private readonly declarations: Declarations;

  constructor(
    private readonly survey: Survey,
    private readonly project: Project,
    private readonly illustrate: Illustrator | undefined,
  ) {
    this.declarations = new Declarations(project.importer);
  }

  /** The same answer for each of some loops. */
  alike(name: string, loops: readonly AnyNode[], answer: Omit<Entry, "function" | "symbol" | "inner">): Entry[] {
    return loops.map(({ start, end }) => {
      const [location, { line: lastLine }] = [start, end].map((offset) => positionAt(this.survey, offset));
      return { function: name, symbol: name, location, lastLine, ...answer, inner: [] };
    });
  }

  entriesOf(subject: Subject, loops: readonly AnyNode[]): Entry[] {
    const { survey } = this;
    const { name, node } = subject;
    const { call, guessedTypes } = callOf(subject, survey, this.declarations);
    // The parameters are taken as already bound, as they are under "use kernel".
    const parameters = `(${parametersOf(node).join(", ")})`;
    const marks = `${node.async ? "async " : ""}function${node.generator ? "*" : ""}`;
    const [head, tail] =
      node.body.type === "BlockStatement" ? [`${marks} ${parameters} `, ""] : [`${parameters} => (`, ")"];
    const body = positionAt(survey, node.body.start);
    const own = { ...body, column: body.column - head.length };
    const origins = fillInHelpers(call, this.project).set(name, own);
    const inFile = ({ function: home, line, column }: Place): Position => {
      const origin = origins.get(home) ?? own;
      return {
        ...origin,
        line: origin.line + line - 1,
        column: Math.max(1, line === 1 ? origin.column + column - 1 : column),
      };
    };
    const entries = new Entries((position) => inFile({ ...position, function: position.file }), this.illustrate);
    try {
      const source = new Source(head + withoutTypes(survey.text, node.body) + tail, name);
      const lowered = lowerKernel(source, new Inputs(standInsFor(call), new History(), false), true);
      // The stand-ins' sizes have no relation to each other, so they are no example.
      optimise({ ...lowered, example: undefined }, entries.observe);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const message = `its function is left to the JavaScript engine: ${error.reason}`;
      const cause = inFile(error.place);
      return this.alike(name, loops, { status: "refused", code: "not-a-kernel", message, cause, guessedTypes });
    }
    const ends = new Map(
      loops.map(({ start, end }) => [start, end].map((at) => positionAt(survey, at).line) as [number, number]),
    );
    // The page knows each entry by its identity.
    return entries.list().map((entry) => {
      const lastLine = ends.get(entry.location?.line ?? 0) ?? entry.lastLine;
      return Object.assign(entry, { function: name, symbol: name, lastLine, guessedTypes });
    });
  }
}

export function explainModule(
  survey: Survey,
  project: Project,
  { only, skip }: Pick<LoopOptions, "only" | "skip">,
  illustrate?: Illustrator,
): Entry[] {
  const explainer = new Explainer(survey, project, illustrate);
  const subjects = subjectsOf(survey);
  const functions = new Set<AnyNode>(subjects.map(({ node }) => node));
  const explained = subjects.flatMap((subject) => {
    const { name, node } = subject;
    const loops = nestsUnder(node, functions);
    if (only?.includes(name) === false || skip?.includes(name))
      return explainer.alike(name, loops, {
        status: "left-alone",
        code: "opted-out",
        message: "its function is left out by -lw-only or -lw-skip",
      });
    return loops.length > 0 || subject.wrapping ? explainer.entriesOf(subject, loops) : [];
  });
  const outside = explainer.alike("the module", nestsUnder(survey.program, functions), {
    status: "refused",
    code: "not-a-kernel",
    message: "it is in no function",
    advice: "move it into a function, and pass that to kernel()",
  });
  return [...explained, ...(only ? [] : outside)].sort(bySource);
}
