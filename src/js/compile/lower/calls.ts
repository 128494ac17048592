/** Calls. Every helper is inlined, so each call has its own types. */
import type { AnyNode, CallExpression } from "acorn";
import { nativeName } from "../../runtime/properties.ts";
import { hasFormula } from "../numbers/engine.ts";
import { type FunctionNode, isFunctionNode, namesIn, nodesUnder } from "../source.ts";
import { callBuiltin, callMethod, callOnNewArray, tagOf } from "./builtins.ts";
import type { Frame, KernelEmitter } from "./emitter.ts";
import { evaluate, evaluateAll, evaluateMember } from "./expressions.ts";
import { libraryFunction } from "./library.ts";
import { listOf } from "./lists.ts";
import { namesAssignedIn } from "./loops.ts";
import { isArray, readProperty, relyOn, requireIterable } from "./members.ts";
import { join } from "./merge.ts";
import { givenValue } from "./outside.ts";
import { childrenOf } from "./patterns.ts";
import { execute, returnValueOf } from "./statements.ts";
import { isString } from "./strings.ts";
import { type Builtin, type Closure, type JsValue, Scope, UNDEFINED } from "./values.ts";
import { bindPattern, declare, declareAll, readThis } from "./variables.ts";

interface Hoisted {
  readonly variables: ReadonlySet<string>;
  /** Those declared in blocks, which are variables of the whole function too, but only in sloppy mode. */
  readonly functions: readonly string[];
}

const hoisted = new WeakMap<AnyNode, Hoisted>();

function findHoisted(e: KernelEmitter, body: AnyNode): Hoisted {
  const nodes = nodesUnder(body);
  const variables = new Set(
    nodes.flatMap((node) =>
      node.type === "VariableDeclaration" && node.kind === "var"
        ? node.declarations.flatMap(({ id }) => namesIn(id))
        : [],
    ),
  );
  const own: readonly AnyNode[] = body.type === "BlockStatement" ? body.body : [];
  const declared = nodes.filter((node) => node.type === "FunctionDeclaration");
  const functions = declared.flatMap((node) => {
    if (own.includes(node)) return [];
    const [name] = namesIn(node.id);
    if (variables.has(name) || declared.some((other) => other.id?.name === name && own.includes(other)))
      e.at(node, () => e.refuse("is declared inside a block, and again outside: declare it with const"));
    return [name];
  });
  return { variables, functions };
}

const lookers = new WeakMap<FunctionNode, boolean>();

/** Whether a function has `arguments` only to index it or take its length, as compilers write default values. */
export function onlyLooksAtArguments(fn: FunctionNode): boolean {
  if (!lookers.has(fn)) {
    const nodes = nodesUnder(fn.body);
    const isIt = (node: AnyNode): boolean => node.type === "Identifier" && node.name === "arguments";
    const looks = nodes.filter(
      (node) =>
        node.type === "MemberExpression" &&
        isIt(node.object) &&
        (node.computed || (node.property.type === "Identifier" && node.property.name === "length")),
    );
    // In sloppy mode it changes with the parameters, which an inner function could assign too.
    const declared = nodes.flatMap((node) =>
      namesIn(node.type === "VariableDeclarator" ? node.id : node.type === "ForOfStatement" ? node.left : null),
    );
    const mayChange =
      nodes.some(isFunctionNode) ||
      fn.params.flatMap(namesIn).some((name) => namesAssignedIn(fn.body).has(name) || declared.includes(name));
    lookers.set(fn, looks.length > 0 && looks.length === nodes.filter(isIt).length && !mayChange);
  }
  return lookers.get(fn) ?? false;
}

/** Lowers a function's body in the current frame. The kernel's own `this` is an input, and has no receiver here. */
export function runFunction(
  e: KernelEmitter,
  node: FunctionNode,
  args: readonly JsValue[],
  receiver: JsValue | undefined,
): void {
  const { params, body } = node;
  if (node.async || (node.generator && !e.frame.onYield))
    e.refuse("is async, or a generator that no for...of goes through at once");
  e.scope = new Scope(e.scope);
  // These are declared even where they get no value, so that they cannot be taken for names from outside.
  const all = node.type === "ArrowFunctionExpression" ? undefined : declare(e, "arguments", true);
  if (all && onlyLooksAtArguments(node)) e.variables.set(all, listOf(e, args));
  if (node.type !== "ArrowFunctionExpression" && receiver) {
    const self = declare(e, "this", true);
    if (e.frame.callSuper === undefined) e.variables.set(self, receiver);
  }
  // Only the outermost function's `super` is known.
  if (all && node !== e.frame.source.node) declare(e, "super", true);
  if (node.type === "FunctionExpression" && node.id) {
    const own = declare(e, node.id.name, true);
    // Were it a declaration, its name could have been given another value. Its closure would then have that name.
    const { input } = e.frame;
    const outer = input === undefined ? undefined : (e.inputs.named(input, node.id.name) ?? input);
    if (outer !== undefined && e.inputs.original(outer) === input) e.variables.set(own, givenValue(e, outer, own.name));
  }
  for (const name of params.flatMap(namesIn)) declare(e, name, false);
  for (const [at, param] of params.entries())
    if (param.type === "RestElement") bindPattern(e, param.argument, listOf(e, args.slice(at)), true);
    else bindPattern(e, param, args[at] ?? UNDEFINED, true);
  const parameters = e.scope.bindings;
  e.scope = new Scope(e.scope);
  e.at(body, () => {
    const names = hoisted.get(body) ?? findHoisted(e, body);
    hoisted.set(body, names);
    for (const name of names.functions) declare(e, name, true);
    for (const name of names.variables) {
      const shadowed = parameters.get(name);
      e.variables.set(declare(e, name, false), (shadowed && e.variables.get(shadowed)) ?? UNDEFINED);
    }
    if (body.type !== "BlockStatement") return returnValueOf(e, body);
    declareAll(e, body.body);
    for (const statement of body.body) execute(e, statement);
    returnValueOf(e, undefined);
  });
}

const mayHoldClosure = (value: JsValue): boolean =>
  value.kind === "closure" || value.kind === "object" || childrenOf(value).some(mayHoldClosure);

/** Recursion whose depth the types settle, as in copying an array of any rank, is inlined so far. */
const MAX_RECURSION = 4;

export function inline(
  e: KernelEmitter,
  { node, source, scope, input }: Closure,
  args: readonly JsValue[],
  receiver: JsValue = UNDEFINED,
  hooks: Pick<Frame, "callSuper" | "onYield"> = {},
): JsValue {
  const [caller, outer] = [e.frame, e.scope];
  if (node.type === "ClassExpression") return e.refuse("calls a class without new");
  let depth = 0;
  for (let frame: Frame | undefined = caller; frame !== undefined; frame = frame.caller)
    if (frame.node === node) depth++;
  if (depth > MAX_RECURSION && scope.surroundings !== "library") e.exhaust("is recursive");
  const frame: Frame = { source, node, caller, path: `${e.site}>`, targets: [], returns: [], input, ...hooks };
  [e.frame, e.scope] = [frame, scope];
  e.holding([receiver, ...args], () => e.at(node, () => runFunction(e, node, args, receiver)));
  [e.frame, e.scope] = [caller, outer];
  if (frame.returns.length === 0 && !hooks.onYield) e.refuse("never returns");
  const value = join(e, frame.returns);
  const locals = [...e.variables.keys()].filter(({ path }) => path.startsWith(frame.path));
  if (hooks.callSuper && !locals.some(({ name, path }) => name === "this" && path === frame.path))
    e.refuse("may not call super");
  if (!mayHoldClosure(value)) for (const binding of locals) e.variables.delete(binding);
  return value;
}

export function callLibrary(e: KernelEmitter, name: string, args: readonly JsValue[]): JsValue {
  return inline(e, libraryFunction(name) ?? e.refuse("is not a function that can be compiled"), args);
}

export function invoke(e: KernelEmitter, callee: JsValue, args: readonly JsValue[], receiver?: JsValue): JsValue {
  if (callee.kind === "closure") return inline(e, callee, args, receiver);
  return callee.kind === "builtin"
    ? callBuiltin(e, callee.name, args)
    : e.refuse("is not a function that can be compiled");
}

function callParent(e: KernelEmitter, nodes: CallExpression["arguments"]): JsValue {
  const [{ callSuper }, self] = [e.frame, e.scope.find("this")];
  const args = evaluateAll(e, nodes);
  if (!callSuper || !self || e.variables.has(self) || e.frame.targets.length > 0) return e.refuse("is not supported");
  const object = callSuper(args);
  e.variables.set(self, object);
  return object;
}

/** `Math.max(...a)`, `Math.min(...a)` and `Math.hypot(...a)`, for an array of any length. */
function callSpread(e: KernelEmitter, callee: JsValue, nodes: CallExpression["arguments"]): JsValue | undefined {
  const [only] = nodes;
  const isSpread = isVariadic(callee) && nodes.length === 1 && only.type === "SpreadElement";
  return isSpread ? applied(e, callee, evaluate(e, only.argument)) : undefined;
}

const isVariadic = (callee: JsValue): callee is Builtin =>
  callee.kind === "builtin" && /^Math\.(min|max|hypot)$/.test(callee.name);

function applied(e: KernelEmitter, callee: Builtin, array: JsValue = UNDEFINED): JsValue {
  requireIterable(e, array);
  if (array.kind === "list") return invoke(e, callee, array.items);
  if (callee.name !== "Math.hypot") return callLibrary(e, "extreme", [array, callee]);
  return hasFormula(e, "hypot") ? callLibrary(e, "hypot", [array]) : e.refuse("is not supported in this engine");
}

/** With `onYield`, a generator is run to its end, and the result is undefined. */
export function call(e: KernelEmitter, node: CallExpression): JsValue;
export function call(e: KernelEmitter, node: CallExpression, onYield: Frame["onYield"]): JsValue | undefined;
export function call(e: KernelEmitter, node: CallExpression, onYield?: Frame["onYield"]): JsValue | undefined {
  const { callee, arguments: nodes } = node;
  if (callee.type === "Super") return callParent(e, nodes);
  if (callee.type === "MemberExpression" && callee.object.type === "Super")
    return invoke(e, evaluate(e, callee), evaluateAll(e, nodes), readThis(e));
  const onNewArray = callOnNewArray(e, node);
  if (onNewArray !== undefined) return onNewArray;
  const [object, key] = callee.type === "MemberExpression" ? evaluateMember(e, callee) : [UNDEFINED];
  const args = (): JsValue[] => e.holding([object], () => evaluateAll(e, nodes));
  if (onYield && key?.kind === "fixed" && isArray(object) && (key.value === "entries" || key.value === "keys")) {
    relyOn(e, object, key.value);
    return void inline(e, libraryFunction(key.value) as Closure, [object, ...args()], UNDEFINED, { onYield });
  }
  if (key?.kind === "fixed" && (isArray(object) || isString(object)))
    return callMethod(e, object, String(key.value), args());
  if (
    key?.kind === "fixed" &&
    key.value === "call" &&
    (object.kind === "builtin" || (object.kind === "closure" && isPlainCall(e, object)))
  ) {
    const [receiver = UNDEFINED, ...rest] = args();
    return object.kind === "builtin" && object.name === "Object.prototype.toString"
      ? tagOf(e, receiver)
      : invoke(e, object, rest, receiver);
  }
  if (key?.kind === "fixed" && key.value === "apply" && isVariadic(object)) return applied(e, object, args()[1]);
  const method = key ? e.at(callee, () => readProperty(e, object, key)) : evaluate(e, callee);
  if (onYield && method.kind === "closure" && method.node.type !== "ClassExpression" && method.node.generator)
    return void inline(e, method, args(), object, { onYield });
  return callSpread(e, method, nodes) ?? invoke(e, method, args(), object);
}

const isPlainCall = ({ inputs }: KernelEmitter, { input }: Closure): boolean =>
  input === undefined || nativeName(inputs.values[inputs.property(input, "call")]) === "call";
