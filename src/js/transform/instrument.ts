/**
 * Rewrites a module so that its kernels ask the runtime before they run, and its other functions say what they have
 * closed over. Code is only inserted, and on the lines that are there, so stack traces keep their lines and frames.
 */
import type { AnyNode, ClassBody, ObjectExpression } from "acorn";
import MagicString from "magic-string";
import { isFunctionNode, namesIn, nodesUnder } from "../compile/source.ts";
import { declaredBy, freeNamesOf } from "./free-names.ts";
import {
  type ClassNode,
  type FunctionSite,
  inferredName,
  isClassNode,
  isMethod,
  isOnce,
  type KernelSite,
  keyOf,
  parametersOf,
  type Survey,
} from "./survey.ts";
import { childrenOf, typed, withoutCasts } from "./syntax.ts";

/** The function through which transformed code reaches the runtime. Being hoisted, it works within a cycle of imports. */
export const RUNTIME = "$lw";

export interface Instrumenting {
  /** Statements that declare `RUNTIME`. */
  readonly runtime: string;
  /** For each kernel, the argument of the runtime's `kernel`, as code. */
  readonly kernels: ReadonlyMap<KernelSite, string>;
  /** What to say of a function or a class, if it is to be marked. */
  about(site: FunctionSite): { readonly text: string; readonly id?: string } | undefined;
}

/** The two line separators of Unicode would add lines. */
export const literal = (value: unknown): string =>
  JSON.stringify(value).replace(/[\u2028\u2029]/g, (separator) => `\\u${separator.charCodeAt(0).toString(16)}`);

const isDirective = (node: AnyNode): boolean => "directive" in node && typeof node.directive === "string";

const isDecorated = (node: AnyNode): boolean => ((typed(node).decorators as unknown[] | undefined)?.length ?? 0) > 0;

const privatesOf = ({ body }: ClassBody): AnyNode[] =>
  body.filter((member) => keyOf(member)?.startsWith("#") && "key" in member && member.key.type === "PrivateIdentifier");

/** Whether `later` may take the place of an earlier member of the same class or object. */
function mayReplace(later: AnyNode, member: AnyNode, text: string): boolean {
  if (later.type === "SpreadElement") return true;
  if ((later.type !== "Property" && later.type !== "MethodDefinition") || typed(later).static !== typed(member).static)
    return false;
  if (later.computed) return !text.startsWith("Symbol.", later.key.start);
  return keyOf(later) === keyOf(member) && [later.kind, typed(member).kind].sort().join() !== "get,set";
}

class Instrumenter {
  readonly code: MagicString;
  private readonly sites: Map<AnyNode, FunctionSite>;
  private readonly ended = new Set<number>();
  private readonly objects = new Set<AnyNode>();
  private readonly appendix: string[];

  constructor(
    private readonly survey: Survey,
    private readonly plan: Instrumenting,
  ) {
    this.code = new MagicString(survey.text);
    this.sites = new Map(survey.sites.map((site) => [site.node, site]));
    this.appendix = [plan.runtime];
  }

  /** Code for the `PrivateName`. A holder that is not the class fails the brand check, and the name is then unknown. */
  private privateName(name: string, around: readonly AnyNode[]): string | undefined {
    const owners = around.filter(isClassNode).filter(({ body }) => privatesOf(body).length > 0);
    const site = this.sites.get(owners[0]);
    if (!site || !this.isMarked(site) || !privatesOf(owners[0].body).some((member) => keyOf(member) === name))
      return undefined;
    const [parent] = site.around;
    const holder = site.node.id?.name ?? (parent.type === "VariableDeclarator" ? inferredName(parent) : undefined);
    return holder && `${holder}.#${RUNTIME}()[${literal(name)}]`;
  }

  /** Code for a `Table`. */
  private tableAt(
    node: AnyNode,
    around: readonly AnyNode[],
    without: readonly string[] = [],
    more: readonly string[] = [],
  ): string {
    const entries = [...this.survey.namesAt(node, around)].flatMap(([name, isAssigned]) => {
      const read = name.startsWith("#") ? this.privateName(name, around) : name;
      if (read === undefined || without.includes(name) || name === "__proto__") return [];
      return `${literal(name)}:[()=>${read}${isAssigned ? `,$lwValue=>${name}=$lwValue` : ""}]`;
    });
    return `{${[...entries, ...more].join()}}`;
  }

  /** After the directives of a block or a module. */
  private insertFirst(statements: readonly AnyNode[], code: string): void {
    const last = statements.findLast(isDirective);
    this.code.appendLeft(last?.end ?? statements[0].start, `;${code}`);
  }

  private wrap({ start, end }: AnyNode, around: readonly AnyNode[], before: string, after: string): void {
    this.code.prependRight(start, ` ${before}`).appendLeft(end, after);
    // Nothing can continue an arrow function, so the line after one may start with a bracket.
    const endsStatement = around.some(
      (outer) => outer.end === end && /(Statement|Declaration|PropertyDefinition)$/.test(outer.type),
    );
    const isInHeader = around.some((outer) => outer.type === "ForStatement" && outer.init?.end === end);
    if (endsStatement && !isInHeader && !this.ended.has(end)) this.code.prependRight(end, ";");
    this.ended.add(end);
  }

  /** Node finds the exports of CommonJS by the shape of its text, which a mark would spoil. */
  private isInExportPattern({ around: [member, object, user] }: FunctionSite): boolean {
    if (member.type !== "Property") return false;
    const pattern = isMethod(member)
      ? /^(module\.exports\s*=|Object\.defineProperty\((module\.)?exports\b)/
      : /^Object\.defineProperty\((module\.)?exports\b/;
    return pattern.test(this.survey.text.slice(user.start, object.start));
  }

  private isMarked(site: FunctionSite): boolean {
    const { node, around } = site;
    if (this.isInExportPattern(site)) return false;
    if (around.some((outer) => this.survey.kernels.some((kernel) => kernel.node === outer))) return false;
    if (isClassNode(node)) return ![node, ...node.body.body].some(isDecorated) && this.plan.about(site) !== undefined;
    return !node.async && !node.generator && this.plan.about(site) !== undefined;
  }

  private markFunction(site: FunctionSite): void {
    const { node, around } = site;
    const [parent, grandparent] = around;
    const rest = `,()=>(${this.tableAt(node, around)}),${literal(this.plan.about(site))})`;
    if (node.type === "FunctionDeclaration" && node.id) {
      const block = parent.type.startsWith("Export") ? grandparent : parent;
      if (block.type !== "Program" && block.type !== "BlockStatement") return;
      const statements = childrenOf(block);
      const namesakes = statements.filter(
        (one) => one.type !== "VariableDeclaration" && declaredBy(one).includes(site.name),
      );
      if (namesakes.length === 1) this.insertFirst(statements, `${RUNTIME}().markFunction(${site.name}${rest};`);
      return;
    }
    const isCalled = "callee" in parent && withoutCasts(parent.callee) === node;
    const name = node.id ? undefined : inferredName(parent);
    if (node.type === "FunctionDeclaration" || isCalled || name === "__proto__" || typed(parent).computed) return;
    // A property gives it the name that its place would have given.
    const [open, close] = name === undefined ? ["", ""] : [`{${literal(name)}:`, `}[${literal(name)}]`];
    this.wrap(node, around, `${RUNTIME}().markFunction(${open}`, close + rest);
  }

  /** Code for the `Member`s. */
  private membersOf(members: readonly AnyNode[]): string {
    const marked = members.flatMap((member, at) => {
      const [key, site] = [keyOf(member), this.sites.get(typed(member).value as AnyNode)];
      const { kind, static: isStatic } = typed(member);
      if (key === undefined || !site || !isMethod(member) || kind === "constructor" || !this.isMarked(site)) return [];
      if (members.slice(at + 1).some((later) => mayReplace(later, member, this.survey.text))) return [];
      return [[key, kind === "get" || kind === "set" ? kind : "value", this.plan.about(site), isStatic === true]];
    });
    return literal(marked);
  }

  private markObject(node: ObjectExpression, around: readonly AnyNode[]): void {
    if (this.objects.has(node)) return;
    this.objects.add(node);
    const methods: AnyNode = { ...node, properties: node.properties.filter(isMethod) };
    this.wrap(
      node,
      around,
      `${RUNTIME}().markObject(`,
      `,()=>(${this.tableAt(methods, around)}),${this.membersOf(node.properties)})`,
    );
  }

  /** Has the constructor and the initialisers do nothing while a flag is up, and gives code for `Closure.blank`. */
  private blankOf({ superClass, body }: ClassNode): string | undefined {
    const initialisers = body.body.flatMap((member) =>
      member.type === "PropertyDefinition" && !member.static && member.value ? [member.value] : [],
    );
    const constructors = body.body.flatMap((member) =>
      member.type === "MethodDefinition" && member.kind === "constructor" && member.value.body ? [member.value] : [],
    );
    const isHarmless = (param: AnyNode): boolean =>
      param.type === "Identifier" ||
      (param.type === "AssignmentPattern" && isHarmless(param.left) && param.right.type === "Literal");
    if (initialisers.some((value) => isFunctionNode(value) || isClassNode(value))) return undefined;
    if (!constructors.every(({ params, body }) => params.every(isHarmless) && !body.body.some(isDirective)))
      return undefined;
    for (const { start } of initialisers) this.code.appendLeft(start, " $lwIsBlank?void 0:");
    for (const { body } of constructors)
      this.code.prependLeft(body.start + 1, `if($lwIsBlank){${superClass ? "super();" : ""}return}`);
    this.appendix.push("var $lwIsBlank;");
    return "$lwTarget=>{$lwIsBlank=true;try{return Reflect.construct(this,[],$lwTarget)}finally{$lwIsBlank=false}}";
  }

  private markClass(site: FunctionSite, node: ClassNode): void {
    const privates = privatesOf(node.body);
    const accesses = privates.flatMap((member) => {
      const [key, method] = [keyOf(member), this.sites.get(typed(member).value as AnyNode)];
      const access = `${literal(key)}:[o=>o.${key}`;
      if (member.type === "PropertyDefinition") return `${access},(o,v)=>o.${key}=v]`;
      return typed(member).kind === "method" && method && this.isMarked(method)
        ? `${access},0,${literal(this.plan.about(method))}]`
        : [];
    });
    const table = this.tableAt(
      node,
      [node, ...site.around],
      ["this", ...[...freeNamesOf(node).keys()].filter((name) => name.startsWith("#"))],
    );
    const members = this.membersOf(childrenOf(node.body).filter((member) => !privates.includes(member)));
    const call = `${RUNTIME}().markClass(this,()=>(${table}),${literal(this.plan.about(site))},${members}`;
    const code =
      privates.length === 0
        ? `static{${call})}`
        : `static #${RUNTIME}=${call},{${accesses.join()}},${this.blankOf(node)});`;
    this.code.appendLeft(node.body.start + 1, code);
  }

  /** Calls that throw go untimed: inside a `try`, V8 runs some loops three times as slowly. */
  private endAtExits(body: AnyNode): void {
    for (const node of nodesUnder(body)) {
      if (node.type !== "ReturnStatement") continue;
      const { argument, start, end } = node;
      if (argument) this.code.prependRight(argument.start, " $lwEnd($lwCall,(").appendLeft(argument.end, "))");
      else this.code.appendLeft(start + "return".length, " $lwEnd($lwCall)");
      if (this.survey.text[end - 1] !== ";") this.code.appendLeft(end, ";");
    }
    this.code.appendRight(body.end - 1, ";$lwEnd($lwCall)");
    this.appendix.push("function $lwEnd(call,value){call?.end();return value}");
  }

  /** The entry for `super` in a kernel's table. A class's own name is constant inside it, unless the method hides that. */
  private homeOf({ node, around: [member, , owner] }: KernelSite): string[] {
    const name = member.type === "MethodDefinition" && isClassNode(owner) ? owner.id?.name : undefined;
    const isHidden = [node, node.body].some((part) => this.survey.declaredIn(part).has(name as string));
    if (
      name === undefined ||
      isHidden ||
      isDecorated(owner) ||
      !/\bsuper\b/.test(this.survey.text.slice(node.start, node.end))
    )
      return [];
    return [`"super":[()=>${name}${typed(member).static ? "" : ".prototype"}]`];
  }

  private enter(kernel: KernelSite, definition: string, number: number): void {
    const { node, around, directive } = kernel;
    const [runner, cached] = [`$lwKernel${number}`, `$lwNames${number}`];
    const usesThis = freeNamesOf(node.body).has("this");
    const own = node.type === "FunctionExpression" ? namesIn(node.id ?? null) : [];
    const made = `${RUNTIME}().names(${this.tableAt(node, around, ["this", ...own], this.homeOf(kernel))})`;
    const names = isOnce(kernel) ? `${cached}??=${made}` : made;
    const args = freeNamesOf(node.body).has("arguments")
      ? "[].slice.call(arguments)"
      : `[${parametersOf(node).join()}]`;
    const ticket = `(${runner}??=${runner}_()).unseen>0?void ${runner}.unseen--:${runner}.enter(${usesThis ? "this" : "void 0"},${args},()=>${names})`;
    // With the directive gone, transforming the result again changes nothing.
    this.code.update(directive.start + 1, directive.start + 4, "was");
    this.insertFirst(node.body.body, `const $lwCall=${ticket};if($lwCall?.isDone)return $lwCall.value;`);
    this.endAtExits(node.body);
    this.appendix.push(`var ${runner},${cached};function ${runner}_(){return ${RUNTIME}().kernel(${definition})}`);
  }

  run(): MagicString {
    for (const site of this.survey.sites) {
      const { node, around } = site;
      if (!this.isMarked(site)) continue;
      if (isClassNode(node)) this.markClass(site, node);
      else if (!isMethod(around[0])) this.markFunction(site);
    }
    for (const site of this.survey.sites) {
      const [member, owner, ...around] = site.around;
      if (isMethod(member) && owner.type === "ObjectExpression" && this.isMarked(site)) this.markObject(owner, around);
    }
    for (const [number, [kernel, definition]] of [...this.plan.kernels].entries())
      this.enter(kernel, definition, number);
    return this.code.append(`\n;${[...new Set(this.appendix)].join("\n")}\n`);
  }
}

export const instrument = (survey: Survey, plan: Instrumenting): MagicString => new Instrumenter(survey, plan).run();
