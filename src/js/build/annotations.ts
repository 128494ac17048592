/** Sketches a call that nobody has recorded, from TypeScript's annotations, JSDoc, and what the source plainly says. */
import type { AnyNode } from "acorn";
import { type FunctionNode, isFunctionNode, namesIn } from "../compile/source.ts";
import { ELEMENTS } from "../runtime/elements.ts";
import { builtinsByPath, type CallSketch, type Fields, type Names, type Sketch, type Thing } from "../sketch/format.ts";
import { freeNamesOf } from "../transform/free-names.ts";
import {
  type ClassNode,
  type FunctionSite,
  idOf,
  isClassNode,
  isMethod,
  keyOf,
  parametersOf,
  type Survey,
} from "../transform/survey.ts";
import { childrenOf, parseModule, typed, withoutCasts } from "../transform/syntax.ts";
import { constantAt, constantNamed, initialiserOf } from "./constants.ts";
import type { Declarations, Spot } from "./declarations.ts";
import { integerNamesIn } from "./usage.ts";

/** The sizes that the loops are planned for. The code takes a wide range around them. */
const INTEGER = 500;
const LENGTH = INTEGER * INTEGER;
const REAL = 0.5;
const MAX_DEPTH = 24;
const UNKNOWN: Sketch = { is: "unknown" };

const part = (node: AnyNode | undefined, key: string): AnyNode | undefined =>
  (node && (typed(node)[key] as AnyNode | null)) ?? undefined;
const parts = (node: AnyNode | undefined, key: string): AnyNode[] =>
  (node && (typed(node)[key] as AnyNode[] | undefined)) ?? [];
const annotationOf = (node: AnyNode | undefined): AnyNode | undefined =>
  part(part(node, "typeAnnotation"), "typeAnnotation");

const typedArray = (type: string, length: number): Thing => {
  const { low, high } = ELEMENTS.get(type) ?? { low: 0, high: 0 };
  return { type, length, ...(/nt32/.test(type) && { range: [low, high] }) };
};

/** The types of the `@param` tags in the comment before a function, in order. Those of members of parameters are left out. */
function documentedTypes(fn: AnyNode, around: readonly AnyNode[], { text }: Survey): Map<string, AnyNode | undefined> {
  const statement = [fn, ...around].findLast(
    (outer, at, all) => !all.slice(1, at + 1).some(({ type }) => /Body|Block|Program|Object/.test(type)) && outer,
  );
  const before = text.slice(0, statement?.start).trimEnd();
  const comment = before.endsWith("*/") ? before.slice(before.lastIndexOf("/*")).replace(/\n\s*\*/g, "\n") : "";
  const tags = comment.matchAll(/@param\s*\{([^@]*?)\}\s*\[?([\p{ID_Continue}$]+)(?![\p{ID_Continue}$.:])/gu);
  const read = (type: string): AnyNode | undefined => {
    try {
      return part(
        parseModule(`type T = ${type.replaceAll(".<", "<").replace(/^[!?]|=$/g, "")}`, "type.ts").body[0],
        "typeAnnotation",
      );
    } catch {
      return undefined;
    }
  };
  return new Map([...tags].map(([, type, name]) => [name, read(type)]));
}

export class Annotations {
  /** The most alternatives that a union has had. */
  choices = 1;
  /** The parameters whose types nothing tells. */
  readonly missing: string[] = [];
  private readonly things = new Map<AnyNode, number>();
  private integers: ReadonlySet<string> = new Set();
  private depth = 0;

  /** Of each union it takes the alternative of this number, or the last. */
  constructor(
    private readonly declarations: Declarations,
    private readonly choice: number,
  ) {}

  private choose<T>(alternatives: readonly T[]): T {
    this.choices = Math.max(this.choices, alternatives.length);
    return alternatives[Math.min(this.choice, alternatives.length - 1)];
  }

  private number(name: string): number {
    return this.integers.has(name.replace("#", "")) ? INTEGER : REAL;
  }

  private fieldsOf(members: readonly AnyNode[], at: Spot): Fields {
    const entries = members.flatMap((member) => {
      const [key] = namesIn(part(member, "key") ?? null);
      const sketch = key === undefined ? undefined : this.ofType(annotationOf(member), key, at);
      return sketch === undefined ? [] : [[key, sketch]];
    });
    return Object.fromEntries(entries);
  }

  private arrayOf(element: AnyNode | undefined, at: Spot): Sketch | undefined {
    const item = this.ofType(element, "", at);
    if (typeof item === "object" && item !== null && "length" in item) item.length = INTEGER;
    return item === undefined ? undefined : { type: "Array", length: INTEGER, items: [item] };
  }

  private ofReference(type: AnyNode, name: string, at: Spot): Sketch | undefined {
    const [word = ""] = namesIn(part(type, "typeName") ?? part(type, "expression") ?? null);
    const [argument] = parts(part(type, "typeArguments") ?? part(type, "typeParameters"), "params");
    const found = this.declarations.find(word, at);
    if (found === undefined) {
      if (word === "ImageData")
        return {
          type: "Object",
          fields: { width: INTEGER, height: INTEGER, data: typedArray("Uint8ClampedArray", 4 * LENGTH) },
        };
      if (word === "Readonly") return this.ofType(argument, name, at);
      return /^(Readonly)?Array$/.test(word)
        ? this.arrayOf(argument, at)
        : ELEMENTS.has(word)
          ? typedArray(word, LENGTH)
          : undefined;
    }
    if (isClassNode(found.node)) return this.instanceOf(found.node, found);
    if (typed(found.node).type !== "TSInterfaceDeclaration")
      return this.ofType(part(found.node, "typeAnnotation"), name, found);
    const inherited = parts(found.node, "extends").map(
      (base) => (this.ofReference(base, name, found) as Thing | undefined)?.fields,
    );
    return {
      type: "Object",
      fields: Object.assign({}, ...inherited, this.fieldsOf(parts(part(found.node, "body"), "body"), found)),
    };
  }

  /** `name` is that of the variable or the property. */
  private ofType(type: AnyNode | undefined, name: string, at: Spot): Sketch | undefined {
    if (type === undefined || this.depth > MAX_DEPTH) return undefined;
    this.depth++;
    const sketch = this.ofKnownType(type, name, at);
    this.depth--;
    return sketch;
  }

  private ofKnownType(type: AnyNode, name: string, at: Spot): Sketch | undefined {
    switch (typed(type).type) {
      case "TSNumberKeyword":
        return this.number(name);
      case "TSBooleanKeyword":
        return this.choose([false, true]);
      case "TSStringKeyword":
        return { characters: INTEGER, highest: 0xffff };
      case "TSUndefinedKeyword":
        return { is: "undefined" };
      case "TSNullKeyword":
        return null;
      case "TSLiteralType":
        return constantAt({ ...at, node: part(type, "literal") as AnyNode }, this.declarations);
      case "TSUnionType":
        return this.ofType(this.choose(parts(type, "types")), name, at);
      case "TSTypeOperator":
      case "TSParenthesizedType":
        return this.ofType(part(type, "typeAnnotation"), name, at);
      case "TSArrayType":
        return this.arrayOf(part(type, "elementType"), at);
      case "TSTupleType": {
        const items = parts(type, "elementTypes").map(
          (item) => this.ofType(part(item, "elementType") ?? item, name, at) ?? UNKNOWN,
        );
        return { type: "Array", length: items.length, items };
      }
      case "TSTypeLiteral":
        return { type: "Object", fields: this.fieldsOf(parts(type, "members"), at) };
      case "TSTypeReference":
        return this.ofReference(type, name, at);
      default:
        return undefined;
    }
  }

  private instanceOf(node: ClassNode, at: Spot): Thing {
    const base = node.superClass && this.declarations.find(namesIn(node.superClass)[0], at);
    const fields = base && isClassNode(base.node) ? { ...this.instanceOf(base.node, base).fields } : {};
    const prototype = this.things.has(node.body) ? undefined : this.ofFunction({ ...at, node });
    for (const member of node.body.body) {
      const key = keyOf(member);
      if (key === undefined || typed(member).static) continue;
      const value = part(member, "value");
      if (member.type === "PropertyDefinition")
        fields[key] =
          this.ofType(annotationOf(member), key, at) ?? (value && this.ofValue({ ...at, node: value }, key)) ?? UNKNOWN;
      else if (key.startsWith("#") && value) fields[key] = this.ofFunction({ ...at, node: value });
    }
    // The class is sketched once, and the first instance is where that stands.
    return {
      type: "Object",
      fields,
      prototype: { same: this.things.get(node.body) ?? -1 },
      ...(prototype && { class: prototype }),
    };
  }

  private ofFunction({ node, survey }: Spot): Sketch {
    const known = this.things.get(node);
    const site = survey.sites.find((one) => one.node === node);
    if (known !== undefined || site === undefined) return known === undefined ? UNKNOWN : { same: known };
    const label = this.things.size;
    this.things.set(node, label);
    const thing: Thing = { type: "Function", label, id: idOf(survey, site), name: site.name };
    if (isClassNode(node)) this.addMembers(thing, node, { ...site, survey });
    return Object.assign(thing, this.namesOf(site, survey));
  }

  private addMembers(Class: Thing, node: ClassNode, at: Spot): void {
    const prototype: Thing = {
      type: "Object",
      label: this.things.size,
      fields: { constructor: { same: Class.label ?? -1 } },
    };
    this.things.set(node.body, this.things.size);
    Class.fields = { prototype };
    Class.canBeBlank = !node.superClass;
    const base = node.superClass && this.declarations.find(namesIn(node.superClass)[0], at);
    if (base && isClassNode(base.node)) {
      Class.prototype = this.ofFunction(base);
      prototype.prototype = { same: this.things.get(base.node.body) ?? -1 };
    }
    for (const member of childrenOf(node.body)) {
      const key = keyOf(member);
      if (
        member.type !== "MethodDefinition" ||
        key === undefined ||
        key.startsWith("#") ||
        member.kind === "constructor"
      )
        continue;
      const holder = member.static ? Class : prototype;
      const list = member.kind === "method" ? "fields" : member.kind === "get" ? "getters" : "setters";
      holder[list] = { ...holder[list], [key]: this.ofFunction({ ...at, node: member.value }) };
    }
  }

  /** What an expression plainly makes. Its numbers may be others later. */
  private ofValue(spot: Spot, name: string): Sketch | undefined {
    const node = withoutCasts(spot.node);
    const inner = (value: AnyNode | null, key = name): Sketch =>
      (value && this.ofValue({ ...spot, node: value }, key)) ?? UNKNOWN;
    const constant = constantAt(spot, this.declarations);
    if (constant !== undefined) return constant;
    if (isFunctionNode(node) || isClassNode(node)) return this.ofFunction({ ...spot, node });
    if (node.type === "ArrayExpression")
      return { type: "Array", length: node.elements.length, items: node.elements.map((item) => inner(item)) };
    if (node.type === "ObjectExpression")
      return {
        type: "Object",
        fields: Object.fromEntries(
          node.properties.map((field) => [keyOf(field) ?? "", inner(part(field, "value") ?? null, keyOf(field))]),
        ),
      };
    const callee = part(node, "callee");
    const [word] = namesIn(part(callee, "object") ?? callee ?? null);
    if (callee?.type === "MemberExpression" && /^(map|fill)$/.test(namesIn(callee.property)[0]))
      return this.ofValue({ ...spot, node: callee.object }, name);
    return ELEMENTS.has(word) ? typedArray(word, LENGTH) : undefined;
  }

  private ofParameter(param: AnyNode, fn: FunctionNode, at: Spot): Sketch | undefined {
    const target = param.type === "AssignmentPattern" ? param.left : param;
    const name = target.type === "Identifier" ? target.name : "";
    const documented = documentedTypes(fn, at.around.slice(at.around.indexOf(fn) + 1), at.survey);
    const type =
      annotationOf(target) ??
      (name ? documented.get(name) : [...documented.values()][fn.params.indexOf(param as never)]);
    const given = param.type === "AssignmentPattern" ? this.ofValue({ ...at, node: param.right }, name) : undefined;
    return this.ofType(type, name, at) ?? (typeof given === "number" ? this.number(name) : given);
  }

  private ofName(name: string, at: Omit<Spot, "node">): Sketch {
    if (name.startsWith("#")) return { is: "private" };
    const found = this.declarations.find(name, at);
    if (found === undefined) return builtinsByPath().has(name) ? { builtin: name } : UNKNOWN;
    const { node, around } = found;
    if (isFunctionNode(node) || isClassNode(node)) return this.ofFunction(found);
    if (isFunctionNode(around[0]) && node.type !== "VariableDeclarator")
      return takeApart(node, this.ofParameter(node, around[0], found)).get(name) ?? UNKNOWN;
    const value = node.type === "VariableDeclarator" ? initialiserOf(node, name) : node;
    const sketch =
      constantNamed(name, at, this.declarations) ?? this.ofType(annotationOf(part(node, "id")), name, found);
    return sketch ?? (value && this.ofValue({ ...found, node: value }, name)) ?? UNKNOWN;
  }

  private namesOf({ node, around }: FunctionSite, survey: Survey): Names {
    const uses = [...survey.namesAt(node, around)].filter(([name]) => name !== "this");
    const privates = isClassNode(node)
      ? node.body.body.flatMap((member) => keyOf(member) ?? []).filter((key) => key.startsWith("#"))
      : [];
    const names = [...uses.map(([name]) => name), ...privates].map((name) => [
      name,
      this.ofName(name, { around: [node, ...around].slice(isClassNode(node) ? 0 : 1), survey }),
    ]);
    return {
      names: Object.fromEntries(names),
      variables: uses.filter(([, isAssigned]) => isAssigned).map(([name]) => name),
    };
  }

  /** Its arguments are the parameters once they are bound. */
  ofCall(site: FunctionSite & { readonly node: FunctionNode }, survey: Survey): CallSketch {
    const { node, around } = site;
    const at = { node, around: [node, ...around], survey };
    const owner = isMethod(around[0]) ? around.slice(0, 3).find(isClassNode) : undefined;
    this.integers = integerNamesIn({ node: owner ?? node, around, survey }, this.declarations);
    const bound = new Map(node.params.flatMap((param) => [...takeApart(param, this.ofParameter(param, node, at))]));
    const args = parametersOf(node).map((name) => {
      if (bound.get(name) === undefined && freeNamesOf(node.body).has(name)) this.missing.push(name);
      return bound.get(name) ?? UNKNOWN;
    });
    const self = owner && { node: owner, around: around.slice(around.indexOf(owner) + 1), survey };
    const sketch = self && (typed(around[0]).static ? this.ofFunction(self) : this.instanceOf(self.node, self));
    return { args, ...(sketch && { this: sketch }), ...this.namesOf(site, survey) };
  }
}

/** The sketch of each name that a pattern binds. */
function takeApart(pattern: AnyNode | null, sketch: Sketch | undefined): Map<string, Sketch | undefined> {
  const { fields, items } = (sketch ?? {}) as Thing;
  if (pattern?.type === "AssignmentPattern") return takeApart(pattern.left, sketch);
  if (pattern?.type === "RestElement") return takeApart(pattern.argument, sketch);
  if (pattern?.type === "ArrayPattern")
    return new Map(pattern.elements.flatMap((item, at) => [...takeApart(item, items?.[at] ?? items?.[0])]));
  if (pattern?.type !== "ObjectPattern") return new Map(namesIn(pattern).map((name) => [name, sketch]));
  return new Map(
    pattern.properties.flatMap((field) => [
      ...takeApart(field.type === "Property" ? field.value : field, fields?.[keyOf(field) ?? ""]),
    ]),
  );
}
