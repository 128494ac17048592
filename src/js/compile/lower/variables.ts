/** Scopes, names, assignment and destructuring. */

import type { AnyNode, Identifier, Pattern } from "acorn";
import { ELEMENTS } from "../../runtime/elements.ts";
import { CALL } from "../../runtime/inputs.ts";
import { literal } from "../numbers/number.ts";
import { namesIn } from "../source.ts";
import type { KernelEmitter } from "./emitter.ts";
import { evaluate, evaluateMember } from "./expressions.ts";
import { keyOf, readProperty, requireIterable, writeProperty } from "./members.ts";
import { assignInput, readInput } from "./outside.ts";
import { settled, tagged } from "./primitives.ts";
import { isString } from "./strings.ts";
import { type Binding, type JsValue, Scope, UNDEFINED } from "./values.ts";

/** `__name` is what esbuild wraps functions in to keep their names. It also writes `**` as `__pow` for old targets. */
const TOOLS_HELPERS: Readonly<Record<string, string>> = { __name: "__name", __pow: "Math.pow" };

export function declare(e: KernelEmitter, name: string, isConstant: boolean): Binding {
  const binding = { name, isConstant, key: `${e.site} ${name}`, path: e.frame.path };
  e.scope.bindings.set(name, binding);
  return binding;
}

/** Declares what some statements declare for their own block. Functions are ready from its start. */
export function declareAll(e: KernelEmitter, statements: readonly AnyNode[]): void {
  for (const node of statements) {
    if (node.type === "VariableDeclaration" && node.kind !== "var")
      for (const name of node.declarations.flatMap(({ id }) => namesIn(id))) declare(e, name, node.kind === "const");
    if (node.type === "ClassDeclaration") e.at(node, () => e.refuse("is not supported"));
    if (node.type === "FunctionDeclaration" && node.id)
      e.variables.set(declare(e, node.id.name, true), {
        kind: "closure",
        node,
        source: e.frame.source,
        scope: e.scope,
      });
  }
}

export function inScope(e: KernelEmitter, statements: readonly AnyNode[], action: () => void): void {
  const outer = e.scope;
  e.scope = new Scope(outer);
  declareAll(e, statements);
  action();
  e.scope = outer;
}

/** Goes on in a copy of the innermost scope. */
export function redeclareAll(e: KernelEmitter): void {
  const { bindings } = e.scope;
  e.scope = new Scope(e.scope);
  for (const [name, binding] of bindings) {
    const copy = { ...binding, key: `${binding.key}'` };
    e.scope.bindings.set(name, copy);
    e.variables.set(copy, e.variables.get(binding) ?? UNDEFINED);
  }
}

export function readName(e: KernelEmitter, name: string): JsValue {
  const binding = e.scope.find(name);
  if (binding !== undefined)
    return (
      e.variables.get(binding) ??
      e.refuse(
        name === "arguments" ? "can only be indexed, where no parameter changes" : "may be used before its declaration",
      )
    );
  const { surroundings } = e.scope;
  if (Object.hasOwn(TOOLS_HELPERS, name)) return { kind: "builtin", name: TOOLS_HELPERS[name] };
  const given = surroundings === "library" ? undefined : e.inputs.named(surroundings, name);
  if (given !== undefined) return readInput(e, given, name);
  if (name === "undefined") return UNDEFINED;
  if (name === "NaN" || name === "Infinity") return literal(Number(name));
  if (name === "Math" || name === "Array" || ELEMENTS.has(name) || surroundings === "library")
    return { kind: "builtin", name };
  return e.refuse(
    surroundings === CALL
      ? "comes from outside the function: pass it in the scope option"
      : "comes from outside a helper: wrap the helper in kernel(), with a scope of its own",
  );
}

export function readThis(e: KernelEmitter): JsValue {
  let kernel = e.frame;
  while (kernel.caller) kernel = kernel.caller;
  const isGiven =
    !e.scope.find("this") && e.scope.surroundings === CALL && kernel.node.type !== "ArrowFunctionExpression";
  const value = isGiven
    ? readInput(e, e.inputs.find({ parent: CALL, via: "argument", key: "this" }), "this")
    : readName(e, "this");
  // In sloppy mode it would be the global object, or a wrapper.
  return tagged(value) || isString(value) ? e.refuse("is not an object") : value;
}

function outerReference(e: KernelEmitter, node: Identifier): Reference {
  const { surroundings } = e.scope;
  const index = surroundings === "library" ? undefined : e.inputs.named(surroundings, node.name);
  if (index === undefined) return e.refuse("assigns to a variable outside the function");
  return { held: [], read: () => evaluate(e, node), write: (value) => assignInput(e, index, value) };
}

/** Something that can be assigned to, with its object and key already evaluated. */
export interface Reference {
  readonly held: readonly JsValue[];
  read(): JsValue;
  write(value: JsValue): void;
}

export function referenceTo(e: KernelEmitter, node: AnyNode, isDeclaration = false): Reference {
  if (node.type === "MemberExpression") {
    const [object, key] = evaluateMember(e, node);
    return {
      held: [object],
      read: () => e.at(node, () => readProperty(e, object, key)),
      write: (value) => e.at(node, () => writeProperty(e, object, key, value)),
    };
  }
  if (node.type !== "Identifier") return e.refuse("is not supported");
  const binding = e.scope.find(node.name);
  if (binding === undefined) return outerReference(e, node);
  return {
    held: [],
    read: () => evaluate(e, node),
    write(value): void {
      if (!isDeclaration && (binding.isConstant || !e.variables.has(binding)))
        e.refuse("assigns to a constant, or to a variable before its declaration");
      // Reports speak of values by these names.
      const held = value.kind === "number" ? value.ir : value.kind === "array" ? value.pointer : undefined;
      if (isDeclaration && held?.kind === "instruction" && held.name === "") held.name = binding.name;
      e.variables.set(binding, value);
    },
  };
}

export function bindPattern(e: KernelEmitter, pattern: Pattern, value: JsValue, isDeclaration: boolean): void {
  e.holding([value], () => e.at(pattern, () => bindParts(e, pattern, value, isDeclaration)));
}

function bindParts(e: KernelEmitter, pattern: Pattern, value: JsValue, isDeclaration: boolean): void {
  if (pattern.type === "AssignmentPattern") {
    if (value.kind === "unusable") e.refuse(value.problem);
    const isMissing = value.kind === "fixed" && value.value === undefined;
    if (isMissing && pattern.left.type === "MemberExpression") e.refuse("is not supported");
    bindPattern(e, pattern.left, isMissing ? evaluate(e, pattern.right) : settled(e, value), isDeclaration);
  } else if (pattern.type === "ArrayPattern") {
    requireIterable(e, value);
    for (const [at, element] of pattern.elements.entries())
      if (element !== null) bindPattern(e, element, readProperty(e, value, literal(at)), isDeclaration);
  } else if (pattern.type === "ObjectPattern") {
    if (value.kind === "fixed" || value.kind === "tagged" || value.kind === "unusable")
      e.refuse("takes apart something other than an object");
    for (const property of pattern.properties) {
      if (property.type !== "Property") e.refuse("is not supported");
      bindPattern(e, property.value, readProperty(e, value, keyOf(e, property.key, property.computed)), isDeclaration);
    }
  } else referenceTo(e, pattern, isDeclaration).write(value);
}
