/** Entries for the functions of a JavaScript module. The module is read, and never run. */
import { type AnyNode, getLineInfo, type Program, parse } from "acorn";
import { bySource, Entries, type Entry, type Illustrator, type Position } from "../../report/entries.ts";
import { LocatedError, locate } from "../../support/located-error.ts";
import type { Place } from "../runtime/refusal.ts";
import { explainKernel } from "./explain.ts";
import { type FunctionNode, isFunctionNode, isLoop, nodesUnder } from "./source.ts";

interface Named {
  readonly name: string;
  readonly node: FunctionNode;
  /** A method's text starts at its name. */
  readonly start: number;
}

function parseModuleText(text: string, file: string): Program {
  try {
    return parse(text, { ecmaVersion: "latest", sourceType: file.endsWith(".cjs") ? "script" : "module" });
  } catch (error) {
    if (!(error instanceof SyntaxError && "pos" in error)) throw error;
    throw new LocatedError(error.message.replace(/ \(\d+:\d+\)$/, ""), locate(file, text, Number(error.pos)));
  }
}

/** Those that are in no other function. One with no name takes that of the variable or member that it is for. */
function functionsIn(nodes: readonly AnyNode[]): Named[] {
  const holders = nodes.flatMap((holder) => {
    const key = holder.type === "VariableDeclarator" ? holder.id : "key" in holder ? holder.key : undefined;
    return key?.type === "Identifier" ? [{ holder, key }] : [];
  });
  return nodes.filter(isFunctionNode).map((node) => {
    const around = holders.filter(({ holder }) => holder.start <= node.start && node.end <= holder.end);
    const { holder, key } = around.sort((a, b) => a.holder.start - b.holder.start).at(-1) ?? {};
    const isMethod = holder?.type === "MethodDefinition" || (holder?.type === "Property" && holder.method);
    return { name: node.id?.name ?? key?.name ?? "(anonymous)", node, start: isMethod && key ? key.start : node.start };
  });
}

/** What a kernel could be given as its `scope`: the module's functions and its literal numbers. */
function scopeOf(text: string, nodes: readonly AnyNode[], functions: readonly Named[]): object {
  const numbers = nodes.flatMap((node) =>
    node.type === "VariableDeclarator" && node.id.type === "Identifier" && node.init?.type === "Literal"
      ? [[node.id.name, node.init.value]]
      : [],
  );
  // Making a function from its text runs none of it.
  const helpers = functions
    .filter(({ node, start }) => node.start === start && !/\b(import|super)\b|#/.test(text.slice(start, node.end)))
    .map(({ name, node }) => [name, new Function(`return (${text.slice(node.start, node.end)}\n)`)()]);
  return Object.fromEntries([...numbers, ...helpers]);
}

function outermostLoops(nodes: readonly AnyNode[]): AnyNode[] {
  let end = 0;
  const loops = nodes.filter(isLoop).sort((a, b) => a.start - b.start);
  return loops.filter((loop) => {
    const isOutermost = loop.start >= end;
    end = Math.max(end, loop.end);
    return isOutermost;
  });
}

export function explainModule(text: string, file: string, _: object, illustrate?: Illustrator): Entry[] {
  const nodes = nodesUnder(parseModuleText(text, file));
  const functions = functionsIn(nodes);
  const scope = scopeOf(text, nodes, functions);
  const at = (offset: number): Position => {
    const { line, column } = getLineInfo(text, offset);
    return { file, line, column: column + 1 };
  };
  const refused = (name: string, loop: AnyNode, rest: Pick<Entry, "message" | "cause" | "advice">): Entry => ({
    function: name,
    symbol: name,
    status: "refused",
    code: "not-a-kernel",
    location: at(loop.start),
    lastLine: at(loop.end).line,
    ...rest,
    inner: [],
  });
  const explained = functions.flatMap((own) => {
    const { name, node, start } = own;
    const inside = nodesUnder(node.body);
    for (const inner of inside) if (isFunctionNode(inner)) inside.push(...nodesUnder(inner.body));
    const loops = outermostLoops(inside);
    if (loops.length === 0) return [];
    const inFile = ({ function: home, line, column }: Place): Position => {
      const origin = at((home === name ? own : (functions.find((other) => other.name === home) ?? own)).start);
      return { file, line: origin.line + line - 1, column: line === 1 ? origin.column + column - 1 : column };
    };
    const entries = new Entries((position) => inFile({ ...position, function: position.file }), illustrate);
    const refusal = explainKernel(text.slice(start, node.end), { name, scope }, entries.observe);
    if (refusal !== undefined) {
      const message = `its function is left to the JavaScript engine: ${refusal.reason}`;
      return loops.map((loop) => refused(name, loop, { message, cause: inFile(refusal.place) }));
    }
    const ends = new Map(loops.map((loop) => [at(loop.start).line, at(loop.end).line]));
    return entries.list().map((entry) => {
      const lastLine = ends.get(entry.location?.line ?? 0) ?? entry.lastLine;
      return Object.assign(entry, { function: name, symbol: name, lastLine });
    });
  });
  const outside = { message: "it is in no function", advice: "move it into a function, and pass that to kernel()" };
  return [...explained, ...outermostLoops(nodes).map((loop) => refused("the module", loop, outside))].sort(bySource);
}
