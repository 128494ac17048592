/** The functions and classes of a module, and which of them say "use kernel". */
import type { AnyNode, BlockStatement, ClassDeclaration, ClassExpression, Program } from "acorn";
import { type FunctionNode, isFunctionNode, isLoop, namesIn } from "../compile/source.ts";
import { ASSUMED_NAMES } from "../sketch/words.ts";
import { boundBy, freeNamesOf, type Uses } from "./free-names.ts";
import { childrenOf, isCast, parseModule, withoutTypes } from "./syntax.ts";

export const DIRECTIVE = "use kernel";

export type ClassNode = ClassDeclaration | ClassExpression;

export const isClassNode = (node: AnyNode): node is ClassNode =>
  node.type === "ClassDeclaration" || node.type === "ClassExpression";

export interface FunctionSite {
  readonly node: FunctionNode | ClassNode;
  /** From its parent outwards, without casts. */
  readonly around: readonly AnyNode[];
  readonly name: string;
  /** The names of the functions around it and its own, as in `Grid.times`. Edits elsewhere seldom change it. */
  readonly path: string;
}

export interface KernelSite extends FunctionSite {
  readonly node: FunctionNode & { readonly body: BlockStatement };
  readonly directive: AnyNode;
}

/** That of a property, a method or a field, unless it is computed. */
export function keyOf(member: AnyNode): string | undefined {
  if (!("key" in member && "computed" in member) || member.computed) return undefined;
  const { key } = member;
  return key.type === "Literal"
    ? String(key.value)
    : key.type === "PrivateIdentifier"
      ? `#${key.name}`
      : namesIn(key)[0];
}

/** The name that the language gives to an anonymous function in this place. */
export function inferredName(parent: AnyNode): string | undefined {
  if (parent.type === "ExportDefaultDeclaration") return "default";
  const isAssignment = parent.type === "AssignmentExpression" || parent.type === "AssignmentPattern";
  const target = parent.type === "VariableDeclarator" ? parent.id : isAssignment ? parent.left : undefined;
  return target?.type === "Identifier" ? target.name : keyOf(parent);
}

function nameOf(node: FunctionSite["node"], parent: AnyNode): string {
  const member =
    parent.type === "AssignmentExpression" && parent.left.type === "MemberExpression" ? parent.left : undefined;
  // esbuild, and so tsx, keeps names by `__name(() => {}, "name")`.
  const kept =
    parent.type === "CallExpression" && namesIn(parent.callee)[0] === "__name" ? parent.arguments[1] : undefined;
  return (
    node.id?.name ??
    (kept?.type === "Literal" ? String(kept.value) : inferredName(parent)) ??
    (member && !member.computed ? namesIn(member.property)[0] : undefined) ??
    "anonymous"
  );
}

export const isMethod = (parent: AnyNode): boolean =>
  parent.type === "MethodDefinition" || (parent.type === "Property" && (parent.method || parent.kind !== "init"));

export const parametersOf = ({ params }: FunctionNode): string[] =>
  params.flatMap(namesIn).filter((name) => name !== "this");

/** Whether it is evaluated only once, so that its free names always mean the same variables. */
export const isOnce = ({ around }: FunctionSite): boolean =>
  !around.some((node) => isFunctionNode(node) || isLoop(node) || node.type === "PropertyDefinition");

export const idOf = ({ file }: Survey, { path }: FunctionSite): string => `${file}#${path}`;

export class Survey {
  readonly program: Program;
  /** Each after those inside it. */
  readonly sites: FunctionSite[] = [];
  readonly kernels: KernelSite[] = [];
  private readonly paths = new Map<string, number>();

  /** Throws a `LocatedError` for a text that it cannot read. */
  constructor(
    readonly text: string,
    readonly file: string,
  ) {
    this.program = parseModule(text, file);
    this.visit(this.program, [], "");
  }

  private visit(node: AnyNode, outer: AnyNode[], prefix: string): void {
    let site: FunctionSite | undefined;
    if (isFunctionNode(node) || isClassNode(node)) {
      const around = outer.filter((one) => !isCast(one)).reverse();
      const name = nameOf(node, around[0]);
      const count = (this.paths.get(prefix + name) ?? 0) + 1;
      this.paths.set(prefix + name, count);
      site = { node, around, name, path: prefix + name + (count > 1 ? `~${count}` : "") };
    }
    // Loaders wrap whole modules in a function that is called at once.
    const parent = site?.around[0];
    const isWrapper = site?.name === "anonymous" && parent?.type === "CallExpression" && parent.callee === node;
    outer.push(node);
    for (const child of childrenOf(node)) this.visit(child, outer, site && !isWrapper ? `${site.path}.` : prefix);
    outer.pop();
    if (site === undefined) return;
    this.sites.push(site);
    const statements = site.node.body.type === "BlockStatement" ? site.node.body.body : [];
    const directive = statements.find((statement) => "directive" in statement && statement.directive === DIRECTIVE);
    if (directive) this.kernels.push({ ...site, directive } as KernelSite);
  }

  /** What `toString()` would give for it, as JavaScript. */
  textOf({ node, around: [parent] }: FunctionSite): string {
    if (!isMethod(parent) || !("key" in parent && "kind" in parent)) return withoutTypes(this.text, node);
    const accessor = parent.kind === "get" || parent.kind === "set" ? `${parent.kind} ` : "";
    return accessor + withoutTypes(this.text, parent, parent.key.start);
  }

  /** A function of the parameters once they are bound. Its first line is that on which the body starts. */
  kernelTextOf({ node }: KernelSite): string {
    return `function (${parametersOf(node).join(", ")}) ${withoutTypes(this.text, node.body)}`;
  }

  /** The free names of a node, without the built-ins that need no looking up because nothing `around` declares them. */
  namesAt(node: AnyNode, around: readonly AnyNode[]): Uses {
    const isDeclared = (name: string): boolean => around.some((outer) => this.declaredIn(outer).has(name));
    return new Map(
      [...freeNamesOf(node)].filter(
        ([name]) => name !== "arguments" && (!ASSUMED_NAMES.includes(name) || isDeclared(name)),
      ),
    );
  }

  private readonly declared = new WeakMap<AnyNode, Set<string>>();

  declaredIn(node: AnyNode): ReadonlySet<string> {
    const names =
      this.declared.get(node) ?? new Set([...boundBy(node), ...(isClassNode(node) ? namesIn(node.id ?? null) : [])]);
    this.declared.set(node, names);
    return names;
  }
}

const holdsFunction = (node: AnyNode): boolean => isFunctionNode(node) || childrenOf(node).some(holdsFunction);

/** Why a function cannot be given the code that makes it a kernel. */
export function obstacleTo({ node, around }: KernelSite): string | undefined {
  if (node.async || node.generator) return "it is async or a generator";
  const [parent, , owner] = around;
  if (parent.type === "MethodDefinition" && parent.kind === "constructor" && isClassNode(owner) && owner.superClass)
    return "it is the constructor of a derived class";
  const uses = freeNamesOf(node.body);
  if (uses.has("eval")) return "it uses `eval`";
  const isPlain = node.type !== "ArrowFunctionExpression" && node.params.every(({ type }) => type === "Identifier");
  if (uses.has("arguments") && !isPlain) return "it uses `arguments`, and is an arrow or has defaults or patterns";
  if (node.params.some(holdsFunction)) return "a parameter has a function as its default";
  return undefined;
}
