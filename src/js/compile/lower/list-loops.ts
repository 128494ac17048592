/**
 * Which loops walk a short list, such as `[[0, 1], [1, 0]]`. A list is values in registers, so such a loop is evaluated
 * item by item and never reaches the IR, where transforms/unrolling/ sees to all others.
 */
import type { AnyNode, ForOfStatement, ForStatement } from "acorn";
import { MAX_SHORT_LENGTH } from "../inputs.ts";
import { constantOf, type Num } from "../numbers/number.ts";
import { comesFrom } from "../provenance.ts";
import { isFunctionNode, isLoop, namesIn, nodesUnder } from "../source.ts";
import type { KernelEmitter } from "./emitter.ts";
import { Restart } from "./knowledge.ts";
import { readInput } from "./outside.ts";
import type { JsValue, List } from "./values.ts";

const MAX_COPIES = 9;
const MAX_NODES = 1500;

function knownValue(e: KernelEmitter, node: AnyNode): JsValue | undefined {
  if (node.type !== "Identifier") return undefined;
  const binding = e.scope.find(node.name);
  if (binding !== undefined) return e.variables.get(binding);
  const input = e.scope.surroundings === "library" ? undefined : e.inputs.named(e.scope.surroundings, node.name);
  return input === undefined ? undefined : readInput(e, input, node.name);
}

function itemsIn(e: KernelEmitter, node: AnyNode): number {
  const value = knownValue(e, node);
  return node.type === "ArrayExpression" ? node.elements.length : value?.kind === "list" ? value.items.length : NaN;
}

/** NaN unless it is plainly a constant. */
function numberIn(e: KernelEmitter, node: AnyNode | null | undefined): number {
  if (node?.type === "Literal") return typeof node.value === "number" ? node.value : NaN;
  if (node?.type === "UnaryExpression" && node.operator === "-") return -numberIn(e, node.argument);
  if (node?.type === "MemberExpression" && !node.computed) return itemsIn(e, node.object);
  const value = node ? knownValue(e, node) : undefined;
  return (value?.kind === "number" ? constantOf(value) : undefined) ?? NaN;
}

function tripsOf(e: KernelEmitter, loop: AnyNode): number {
  if (loop.type === "ForOfStatement") return itemsIn(e, loop.right);
  if (loop.type !== "ForStatement") return NaN;
  const { init, test, update } = loop;
  if (init?.type !== "VariableDeclaration" || test?.type !== "BinaryExpression") return NaN;
  if (update?.type !== "UpdateExpression" || update.operator !== "++" || test.operator[0] !== "<") return NaN;
  return numberIn(e, test.right) - numberIn(e, init.declarations[0].init) + Number(test.operator === "<=");
}

/** Whether its counter is in a subscript of a list. */
function indexesList(e: KernelEmitter, { init, body }: ForStatement): boolean {
  const [counter] = init?.type === "VariableDeclaration" ? namesIn(init.declarations[0].id) : [];
  const isCounter = (node: AnyNode): boolean => node.type === "Identifier" && node.name === counter;
  const isList = (node: AnyNode): boolean =>
    node.type === "MemberExpression" ? isList(node.object) : itemsIn(e, node) > 0;
  return nodesUnder(body).some(
    (node) => node.type === "MemberExpression" && nodesUnder(node.property).some(isCounter) && isList(node.object),
  );
}

/** Starts again with the loop that gives this index written out, so that each of the list's items has its own types. */
export function tryWritingOut(e: KernelEmitter, { ir }: Num, { items }: List): void {
  const { writtenOut } = e.knowledge;
  const loop = e.loops.findLast(({ header }) =>
    comesFrom(ir, (step) => step.opcode === "phi" && step.block === header, false),
  );
  if (loop === undefined || writtenOut.has(loop.site) || items.length > MAX_SHORT_LENGTH) return;
  writtenOut.set(loop.site, items.length);
  throw new Restart();
}

/** How many iterations to evaluate, which is 0 for a loop that is to stay one. */
export function itemsWalked(e: KernelEmitter, loop: ForStatement | ForOfStatement): number {
  const trips = tripsOf(e, loop);
  if (!(trips >= 1 && trips <= MAX_COPIES) || (loop.type === "ForStatement" && !indexesList(e, loop))) return 0;
  const nodes = nodesUnder(loop.body);
  const copies = nodes.filter(isLoop).reduce((product, inner) => product * tripsOf(e, inner), trips);
  const callees = nodes.flatMap((node) => (node.type === "CallExpression" && knownValue(e, node.callee)) || []);
  const isHeavy = (callee: JsValue): boolean => callee.kind === "closure" && nodesUnder(callee.node.body).some(isLoop);
  const isSmall = copies <= MAX_COPIES && copies * nodes.length <= MAX_NODES;
  return isSmall && !nodes.some(isFunctionNode) && !callees.some(isHeavy) ? Math.ceil(trips) : 0;
}
