/**
 * Which loops to write out: the short innermost ones, over a cell's neighbours or a point's coordinates. No later
 * compiler will, and each copy has constant offsets and conditions. Only speed depends on these answers.
 */
import type { AnyNode, ForOfStatement, ForStatement } from "acorn";
import { constantOf } from "../numbers/number.ts";
import { isFunctionNode, isLoop, nodesUnder } from "../source.ts";
import type { Emitter } from "./emitter.ts";
import { readInput } from "./outside.ts";
import type { JsValue } from "./values.ts";

/** A longer loop, or one over the four channels of a pixel, may be the one to run in lanes. */
const MAX_TRIPS = 3;
const MAX_COPIES = 9;
const MAX_NODES = 1500;

function knownValue(e: Emitter, node: AnyNode): JsValue | undefined {
  if (node.type !== "Identifier") return undefined;
  const binding = e.scope.find(node.name);
  if (binding !== undefined) return e.variables.get(binding);
  const input = e.scope.surroundings === "library" ? undefined : e.inputs.named(e.scope.surroundings, node.name);
  return input === undefined ? undefined : readInput(e, input, node.name);
}

function itemsIn(e: Emitter, node: AnyNode): number {
  const value = knownValue(e, node);
  return node.type === "ArrayExpression" ? node.elements.length : value?.kind === "list" ? value.items.length : NaN;
}

/** NaN unless it is plainly a constant. */
function numberIn(e: Emitter, node: AnyNode | null | undefined): number {
  if (node?.type === "Literal") return typeof node.value === "number" ? node.value : NaN;
  if (node?.type === "UnaryExpression" && node.operator === "-") return -numberIn(e, node.argument);
  if (node?.type === "MemberExpression" && !node.computed) return itemsIn(e, node.object);
  const value = node ? knownValue(e, node) : undefined;
  return (value?.kind === "number" ? constantOf(value) : undefined) ?? NaN;
}

function tripsOf(e: Emitter, loop: AnyNode): number {
  if (loop.type === "ForOfStatement") return itemsIn(e, loop.right);
  if (loop.type !== "ForStatement") return NaN;
  const { init, test, update, body } = loop;
  if (init?.type !== "VariableDeclaration" || test?.type !== "BinaryExpression") return NaN;
  const [{ id, init: first }] = init.declarations;
  if (update?.type !== "UpdateExpression" || update.operator !== "++" || test.operator[0] !== "<") return NaN;
  const trips = numberIn(e, test.right) - numberIn(e, first) + Number(test.operator === "<=");
  const isCounter = (node: AnyNode): boolean =>
    node.type === "Identifier" && id.type === node.type && node.name === id.name;
  const looksUpList = (node: AnyNode): boolean =>
    node.type === "MemberExpression" && isCounter(node.property) && itemsIn(e, node.object) > 0;
  return trips <= MAX_TRIPS || nodesUnder(body).some(looksUpList) ? trips : NaN;
}

/** How many iterations to write out, which is 0 for a loop that is to stay one. */
export function iterationsToUnroll(e: Emitter, loop: ForStatement | ForOfStatement): number {
  const trips = tripsOf(e, loop);
  if (!(trips >= 1 && trips <= MAX_COPIES)) return 0;
  const nodes = nodesUnder(loop.body);
  const copies = nodes.filter(isLoop).reduce((product, inner) => product * tripsOf(e, inner), trips);
  const callees = nodes.flatMap((node) => (node.type === "CallExpression" && knownValue(e, node.callee)) || []);
  const isHeavy = (callee: JsValue): boolean => callee.kind === "closure" && nodesUnder(callee.node.body).some(isLoop);
  const isSmall = copies <= MAX_COPIES && copies * nodes.length <= MAX_NODES;
  return isSmall && !nodes.some(isFunctionNode) && !callees.some(isHeavy) ? Math.ceil(trips) : 0;
}
