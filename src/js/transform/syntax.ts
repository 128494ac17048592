/** Reading modules in JavaScript, TypeScript or JSX. */
import { tsPlugin } from "@sveltejs/acorn-typescript";
import { type AnyNode, type Options, Parser, type Program } from "acorn";
import { LocatedError, locate } from "../../support/located-error.ts";

const OPTIONS: Options = { ecmaVersion: "latest", allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true };

/** Throws a `LocatedError`. */
export function parseModule(text: string, file: string): Program {
  const typed = (jsx: boolean) => (): Program =>
    Parser.extend(tsPlugin({ jsx })).parse(text, { ...OPTIONS, sourceType: "module", locations: true });
  const plain = (sourceType: "module" | "script") => (): Program => Parser.parse(text, { ...OPTIONS, sourceType });
  // `f<T>(x)` is JavaScript too, with another meaning, so the file's name decides what comes first.
  const readings = /\.[cm]?tsx?$/i.test(file)
    ? [typed(file.endsWith("x")), plain("script")]
    : [plain("module"), plain("script"), typed(true)];
  const errors: (SyntaxError & { pos: number })[] = [];
  for (const read of readings)
    try {
      return read();
    } catch (error) {
      if (!(error instanceof SyntaxError && "pos" in error)) throw error;
      errors.push(error as (typeof errors)[number]);
    }
  const { message, pos } = errors.reduce((furthest, error) => (error.pos > furthest.pos ? error : furthest));
  throw new LocatedError(message.replace(/ \(\d+:\d+\)$/, ""), locate(file, text, pos));
}

/** What TypeScript's nodes have beyond acorn's. */
export interface Typed {
  readonly type: string;
  readonly start: number;
  readonly end: number;
  readonly [key: string]: unknown;
}

export const typed = (node: AnyNode): Typed => node as unknown as Typed;

const TYPE_KEYS = [
  "typeAnnotation",
  "returnType",
  "typeParameters",
  "typeArguments",
  "superTypeParameters",
  "implements",
];
const CASTS = /^TS(As|Satisfies|NonNull|Instantiation)Expression$|^TSTypeAssertion$/;

const isNode = (value: unknown): value is AnyNode => typeof (value as AnyNode | null)?.type === "string";

export const isCast = ({ type }: AnyNode): boolean => CASTS.test(type);

export const withoutCasts = (node: AnyNode): AnyNode =>
  isCast(node) ? withoutCasts(typed(node).expression as AnyNode) : node;

/** Whether nothing is left of it in JavaScript. */
function isOnlyType(node: AnyNode): boolean {
  const { type, declare, value, abstract } = typed(node);
  if (/^TS(Interface|TypeAlias|Declare|IndexSignature)/.test(type) || declare === true) return true;
  return (abstract === true && type.endsWith("Definition")) || (isNode(value) && isOnlyType(value));
}

const partsOf = (node: AnyNode): AnyNode[] =>
  Object.entries(node)
    .flatMap(([key, part]) => (TYPE_KEYS.includes(key) ? [] : part))
    .filter(isNode);

/** Without types. */
export const childrenOf = (node: AnyNode): AnyNode[] => partsOf(node).filter((child) => !isOnlyType(child));

const MODIFIERS = /\b(public|private|protected|readonly|override)\b/g;

/**
 * The text of `root` from `start` on, with spaces for its types, so that places keep their lines and columns. What has
 * a meaning at run time, as an enum has, stays, and the compiler then refuses to read it.
 */
export function withoutTypes(text: string, root: AnyNode, start: number = root.start): string {
  const cuts: [from: number, to: number][] = [];
  const cutMark = (from: number): void => {
    const length = /^\s*[?!]/.exec(text.slice(from, from + 80))?.[0].length ?? 0;
    cuts.push([from, from + length]);
  };
  const nodes = [root];
  for (const node of nodes) {
    const own = typed(node);
    for (const part of TYPE_KEYS.flatMap((key) => own[key]).filter(isNode)) cuts.push([part.start, part.end]);
    if (Array.isArray(own.implements) && own.implements.length > 0)
      cuts.push([text.lastIndexOf("implements", own.implements[0].start), own.implements.at(-1).end]);
    if (own.type === "TSTypeAssertion")
      cuts.push([node.start, text.indexOf(">", (own.typeAnnotation as AnyNode).end) + 1]);
    else if (isCast(node)) {
      const { end } = own.expression as AnyNode;
      cuts.push([end + (/^[\s)]*/.exec(text.slice(end, node.end))?.[0].length ?? 0), node.end]);
    }
    if (node.type === "Identifier" && (own.optional || own.typeAnnotation)) cutMark(node.start + node.name.length);
    if (node.type === "PropertyDefinition" || node.type === "MethodDefinition") {
      cutMark(node.key.end);
      for (const { index, 0: word } of text.slice(node.start, node.key.start).matchAll(MODIFIERS))
        cuts.push([node.start + index, node.start + index + word.length]);
    }
    const [first, second] = "params" in node ? node.params : [];
    if (first?.type === "Identifier" && first.name === "this") cuts.push([first.start, second?.start ?? first.end]);
    for (const part of partsOf(node))
      if (isOnlyType(part)) cuts.push([part.start, part.end]);
      else nodes.push(part);
  }
  let [kept, at] = ["", start];
  for (const [from, to] of cuts.sort(([a], [b]) => a - b)) {
    if (to <= at) continue;
    kept += text.slice(at, Math.max(at, from)) + text.slice(Math.max(at, from), to).replace(/[^\r\n]/g, " ");
    at = to;
  }
  return kept + text.slice(at, root.end);
}
