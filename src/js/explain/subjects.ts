/** The functions of a module that are explained as kernels, and a call of each. */
import type { AnyNode } from "acorn";
import { Annotations } from "../build/annotations.ts";
import { constantAt } from "../build/constants.ts";
import type { Declarations } from "../build/declarations.ts";
import { type FunctionNode, isFunctionNode, isLoop, namesIn, nodesUnder } from "../compile/source.ts";
import type { CallSketch, Fields, Sketch } from "../sketch/format.ts";
import {
  type FunctionSite,
  inferredName,
  isClassNode,
  isMethod,
  keyOf,
  parametersOf,
  type Survey,
} from "../transform/survey.ts";
import { withoutCasts } from "../transform/syntax.ts";
import { allUnder, Guesser, isThing, typeText } from "./guesses.ts";

export interface Subject extends FunctionSite {
  readonly node: FunctionNode;
  /** The call of `kernel()` that wraps it. */
  readonly wrapping: AnyNode | undefined;
}

/** Each function that is passed to `kernel()`, in place or by its name, with that call. */
function wrappings(survey: Survey): Map<AnyNode, AnyNode> {
  const calls = allUnder(survey.program).flatMap((call): [AnyNode, AnyNode][] => {
    if (call.type !== "CallExpression" || call.arguments.length === 0) return [];
    const [name] = namesIn(call.callee.type === "MemberExpression" ? call.callee.property : call.callee);
    const given = withoutCasts(call.arguments[0]);
    const site = name === "kernel" && survey.sites.find((one) => one.node === given || one.name === namesIn(given)[0]);
    return site ? [[site.node, call]] : [];
  });
  return new Map(calls);
}

/** Those that are marked as kernels, and the outermost of the others that are more than wrappers of named functions. */
export function subjectsOf(survey: Survey): Subject[] {
  const wrapped = wrappings(survey);
  const subjects = new Map<AnyNode, Subject>();
  for (const site of survey.sites.toReversed()) {
    const { node, around } = site;
    if (!isFunctionNode(node)) continue;
    const isMarked = wrapped.has(node) || survey.kernels.some((kernel) => kernel.node === node);
    // In `const blur = kernel(() => {})` the function has no name of its own.
    const name = (site.name === "anonymous" && wrapped.has(node) && inferredName(around[1])) || site.name;
    const inside = survey.sites.filter((inner) => inner.around.find(isFunctionNode) === node);
    const isWrapper = !nodesUnder(node.body).some(isLoop) && inside.every((inner) => inner.name !== "anonymous");
    if (isMarked || !(isWrapper || around.some((outer) => subjects.has(outer))))
      subjects.set(node, { ...site, name, node, wrapping: wrapped.get(node) });
  }
  return [...subjects.values()];
}

/** `kernel()` knows only the names in its `scope`. One that is not written out in the call may hold any. */
function inScope({ wrapping, around }: Subject, names: Fields, survey: Survey, declarations: Declarations): Fields {
  const options = wrapping?.type === "CallExpression" ? wrapping.arguments[1] : undefined;
  if (wrapping === undefined || (options && options.type !== "ObjectExpression")) return names;
  const option = options?.properties.find((property) => property.type !== "Property" || keyOf(property) === "scope");
  const given = option?.type === "Property" ? withoutCasts(option.value) : option;
  const scope = given?.type === "ArrowFunctionExpression" ? given.body : given;
  if (scope && (scope.type !== "ObjectExpression" || scope.properties.some(({ type }) => type !== "Property")))
    return names;
  const values = new Map(scope?.properties.map((field) => [keyOf(field), (field as { value: AnyNode }).value]));
  const kept = Object.entries(names).flatMap(([name, sketch]) => {
    const node = values.get(name);
    if (node !== undefined) return [[name, constantAt({ node, around, survey }, declarations) ?? sketch]];
    return typeof sketch === "object" && sketch !== null && "builtin" in sketch ? [[name, sketch]] : [];
  });
  return Object.fromEntries(kept);
}

const isUnknown = (sketch: Sketch | undefined): boolean =>
  sketch === undefined || (typeof sketch === "object" && sketch !== null && "is" in sketch && sketch.is === "unknown");

/** With the types of the annotations, and where those are silent, guesses, which are listed. */
export function callOf(
  subject: Subject,
  survey: Survey,
  declarations: Declarations,
): { call: CallSketch; guessedTypes: Record<string, string> } {
  const { node, around } = subject;
  const annotations = new Annotations(declarations, 0);
  const call = annotations.ofCall(subject, survey);
  const guessedTypes: Record<string, string> = {};
  const guesser = new Guesser({ node, around, survey }, declarations);
  const noted = (name: string, guess: Sketch): Sketch => {
    guessedTypes[name] = typeText(guess);
    return guess;
  };
  for (const [at, name] of parametersOf(node).entries())
    if (annotations.missing.includes(name)) call.args[at] = noted(name, guesser.ofName(name));
  call.names = inScope(subject, call.names ?? {}, survey, declarations);
  for (const [name, sketch] of Object.entries(call.names)) {
    // A global that no module declares, such as `console`, is no array.
    const isData = subject.wrapping !== undefined || declarations.find(name, { around, survey }) !== undefined;
    const isCalled = allUnder(node).some((use) => use.type === "CallExpression" && namesIn(use.callee)[0] === name);
    if (isUnknown(sketch) && isData && !isCalled) call.names[name] = noted(name, guesser.ofName(name));
  }
  const owner = isMethod(around[0]) ? around.slice(0, 3).find(isClassNode) : undefined;
  const methods = owner?.body.body.flatMap((member) =>
    member.type === "MethodDefinition" ? (keyOf(member) ?? []) : [],
  );
  const used = new Guesser({ node: owner ?? node, around, survey }, declarations).fieldsOfThis();
  const self = isThing(call.this) ? call.this : { type: "Object" };
  for (const [key, guess] of Object.entries(used))
    if (isUnknown(self.fields?.[key]) && !methods?.includes(key))
      self.fields = { ...self.fields, [key]: noted(`this.${key}`, guess) };
  return { call: self.fields ? { ...call, this: self } : call, guessedTypes };
}
