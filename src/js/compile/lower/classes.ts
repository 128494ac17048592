/** `new`, `super` and `instanceof`, for the caller's classes and constructor functions. */

import type { ClassExpression, FunctionExpression, MemberExpression, PropertyDefinition } from "acorn";
import { nativeName } from "../../runtime/properties.ts";
import { inline } from "./calls.ts";
import type { KernelEmitter } from "./emitter.ts";
import { keyOf } from "./members.ts";
import { defineField, isPrivate, newObject, readFrom } from "./objects.ts";
import { givenValue } from "./outside.ts";
import { type Closure, type Instance, type JsValue, UNDEFINED } from "./values.ts";
import { readThis } from "./variables.ts";

const prototypeOf = ({ inputs }: KernelEmitter, parent: number): number =>
  inputs.original(inputs.find({ parent, via: "prototype", key: "" }));

/** The input that is the `prototype` property of a constructor. Arrows and methods have none. */
function prototypeProperty(e: KernelEmitter, Class: JsValue): number {
  const { inputs } = e;
  const index =
    Class.kind === "closure" && Class.input !== undefined ? inputs.property(Class.input, "prototype") : undefined;
  if (index === undefined || inputs.list[inputs.original(index)].shape.kind !== "object" || inputs.isAssigned(index))
    return e.refuse("is not a class from outside the function");
  return inputs.original(index);
}

/** The class and those that it extends, from the most derived. */
function ancestry(e: KernelEmitter, Class: JsValue): Closure[] {
  prototypeProperty(e, Class);
  if (Class.kind !== "closure" || Class.input === undefined) return [];
  if (Class.node.type !== "ClassExpression" || !Class.node.superClass) return [Class];
  return [Class, ...ancestry(e, givenValue(e, prototypeOf(e, Class.input), "super"))];
}

const membersOf = ({ node }: Closure): Exclude<ClassExpression["body"]["body"][number], { type: "StaticBlock" }>[] =>
  node.type === "ClassExpression"
    ? node.body.body.flatMap((member) => (member.type === "StaticBlock" || member.static ? [] : member))
    : [];

const initialisers = new WeakMap<PropertyDefinition, FunctionExpression>();

/** A field's initialiser runs as a method does. */
function initialiserOf(field: PropertyDefinition): FunctionExpression {
  const { start, end, value } = field;
  const body = [{ type: "ReturnStatement" as const, start, end, argument: value ?? null }];
  const node = initialisers.get(field) ?? {
    type: "FunctionExpression",
    start,
    end,
    params: [],
    body: { type: "BlockStatement", start, end, body },
    generator: false,
    expression: false,
    async: false,
  };
  initialisers.set(field, node);
  return node;
}

/** Runs `action` as if it were written in the class's body. */
function inClass<T>(e: KernelEmitter, { scope, source, node }: Closure, action: () => T): T {
  const [frame, outer] = [e.frame, e.scope];
  [e.frame, e.scope] = [{ ...frame, source, node, path: `${e.site}>` }, scope];
  const result = action();
  [e.frame, e.scope] = [frame, outer];
  return result;
}

function defineMembers(e: KernelEmitter, Class: Closure, object: Instance): void {
  const members = membersOf(Class).filter(
    ({ type, key }) => type === "PropertyDefinition" || key.type === "PrivateIdentifier",
  );
  const methodsFirst = members.toSorted(
    (a, b) => Number(b.type === "MethodDefinition") - Number(a.type === "MethodDefinition"),
  );
  for (const member of methodsFirst)
    e.at(member, () => {
      if (member.computed || (member.type === "MethodDefinition" && member.kind !== "method"))
        e.refuse("has a computed name, or is a private accessor");
      const name = keyOf(e, member.key, false);
      const key = name.kind === "fixed" ? String(name.value) : e.refuse("has a number for a name");
      const { source, scope } = Class;
      if (member.type === "MethodDefinition") {
        e.knowledge.privateMethods.set(`${object.lineage?.Class} ${key}`, {
          kind: "closure",
          node: member.value,
          source,
          scope,
        });
        return;
      }
      const inherited =
        object.lineage && !isPrivate(key) ? e.inputs.property(object.lineage.prototype, key) : undefined;
      if (inherited !== undefined && e.inputs.list[inherited].shape.kind === "accessor") e.refuse("hides an accessor");
      defineField(
        e,
        object,
        key,
        inline(e, { kind: "closure", node: initialiserOf(member), source, scope }, [], object),
      );
    });
}

function initialise(
  e: KernelEmitter,
  [Class, ...ancestors]: readonly Closure[],
  object: Instance,
  args: readonly JsValue[],
): JsValue {
  const made = membersOf(Class).find((member) => member.type === "MethodDefinition" && member.kind === "constructor");
  const node =
    Class.node.type !== "ClassExpression" ? Class.node : made?.type === "MethodDefinition" ? made.value : undefined;
  const callSuper = (given: readonly JsValue[]): JsValue => {
    if (ancestors.length > 0) inClass(e, Class, () => e.at(Class.node, () => initialise(e, ancestors, object, given)));
    inClass(e, Class, () => defineMembers(e, Class, object));
    return object;
  };
  if (node === undefined || ancestors.length === 0) e.holding(args, () => callSuper(args));
  const returned = node && inline(e, { ...Class, node }, args, object, ancestors.length > 0 ? { callSuper } : {});
  return (returned ?? UNDEFINED) === UNDEFINED || returned === object
    ? object
    : e.refuse("has a constructor that returns something");
}

export function instantiate(e: KernelEmitter, Class: JsValue, args: readonly JsValue[]): JsValue {
  const classes = ancestry(e, Class);
  const maker = classes.find((one) => membersOf(one).some(({ key }) => key.type === "PrivateIdentifier"))?.input;
  const hasCode = (one: Closure): boolean =>
    one.node.type !== "ClassExpression" ||
    membersOf(one).some((member) =>
      member.type === "MethodDefinition" ? member.kind === "constructor" : member.value,
    );
  const isBlankable = !classes.slice(classes.findIndex(({ input }) => input === maker) + 1).some(hasCode);
  const lineage = {
    Class: classes[0].input as number,
    prototype: prototypeProperty(e, Class),
    maker: maker === undefined || isBlankable ? maker : null,
  };
  return initialise(e, classes, newObject(e, lineage), args);
}

/** `super.name`. A method's closure has the object that it was written in under the name `super`. */
export function readSuper(e: KernelEmitter, { property, computed }: MemberExpression): JsValue {
  const { surroundings } = e.scope;
  const home = surroundings === "library" || e.scope.find("super") ? undefined : e.inputs.named(surroundings, "super");
  const [self, key] = [readThis(e), keyOf(e, property, computed)];
  const holder = home === undefined ? undefined : prototypeOf(e, e.inputs.original(home));
  if (holder === undefined || key.kind !== "fixed" || !/^(object|function)$/.test(e.inputs.list[holder].shape.kind))
    return e.refuse('is not in a method of a named class, in a module that says "use kernel"');
  return readFrom(e, holder, self, String(key.value));
}

export function isInstance(e: KernelEmitter, value: JsValue, Class: JsValue): boolean {
  const { inputs } = e;
  const wanted = prototypeProperty(e, Class);
  const test = inputs.find({ parent: (Class as Closure).input as number, via: "symbol", key: "hasInstance" });
  if (nativeName(inputs.values[test]) !== "[Symbol.hasInstance]") e.refuse("has a test of its own making");
  if (["number", "boolean", "fixed", "tagged", "text", "character", "list", "growing"].includes(value.kind))
    return false;
  if (value.kind === "array" && value.flavour !== "subclass") return false;
  if (value.kind !== "outside" && value.kind !== "object" && value.kind !== "record")
    return e.refuse("is not supported");
  let link = value.kind === "outside" ? prototypeOf(e, value.input) : value.lineage?.prototype;
  while (link !== undefined && link !== wanted && inputs.values[link] !== null) {
    if (inputs.list[link].shape.kind === "unusable") e.refuse("has a prototype that cannot be read");
    link = prototypeOf(e, link);
  }
  return link === wanted;
}
