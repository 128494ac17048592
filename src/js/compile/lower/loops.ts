/**
 * The variables that a loop carries. An integer that moves by bounded steps, in a loop whose test bounds the number
 * of iterations, stays within steps times iterations of its start; so counters and sums remain integers. Other
 * ranges are widened until they hold (Cousot and Cousot, 1977).
 */

import type { AnyNode } from "acorn";
import type { BasicBlock, PhiInst } from "../../../ir/index.ts";
import {
  ANY,
  hull,
  INT32,
  LENGTHS,
  meet,
  type Range,
  range,
  SAFE,
  sum,
  widen,
  within,
  ZERO,
} from "../../runtime/ranges.ts";
import { shifted } from "../numbers/arithmetic.ts";
import { isInteger, type Num } from "../numbers/number.ts";
import { namesIn, nodesUnder } from "../source.ts";
import type { KernelEmitter } from "./emitter.ts";
import { copyOf, reconcile } from "./identities.ts";
import type { Carried } from "./knowledge.ts";
import { checkIteration } from "./lookups.ts";
import { assemble, childrenOf, common, isSame, mapChildren, partsOf } from "./patterns.ts";
import { isNullish } from "./primitives.ts";
import { type Binding, type JsValue, MIXED, type Variables } from "./values.ts";

/** Every iteration starts with `lesser + gap <= greater`. */
export interface Limit {
  readonly lesser: Num;
  readonly greater: Num;
  readonly gap: number;
}

/** A loop runs at most `(to - from + extra) / step` times, rounded up. */
export interface Span {
  readonly from: Num;
  readonly to: Num;
  readonly extra: number;
  readonly step: number;
}

interface Variable {
  readonly key: string;
  readonly first: JsValue;
  readonly top: JsValue;
  readonly phis: readonly PhiInst[];
}

const UNSEEN: Carried = { seen: undefined, travel: ZERO, growths: 0 };
/** A bound that depends on an outer counter grows once for each loop around it. One that keeps growing feeds itself. */
const MAX_TRAVEL_GROWTHS = 6;

const assigned = new WeakMap<AnyNode, ReadonlySet<string>>();

export function namesAssignedIn(loop: AnyNode): ReadonlySet<string> {
  const targetOf = (node: AnyNode): AnyNode | null =>
    node.type === "AssignmentExpression" ? node.left : node.type === "UpdateExpression" ? node.argument : null;
  // The hidden counter of `for...of` has an empty name.
  const hidden = loop.type === "ForOfStatement" ? [""] : [];
  const names =
    assigned.get(loop) ?? new Set([...hidden, ...nodesUnder(loop).flatMap((node) => namesIn(targetOf(node)))]);
  assigned.set(loop, names);
  return names;
}

/** Widens at once all that is known of a value. Only a number in a variable of its own is followed more closely. */
function loosened(pattern: JsValue): JsValue {
  const size = (x: Num, bounds: Range): Num => ({ ...x, ...bounds, drifts: undefined });
  const number = (x: Num): Num =>
    isInteger(x) && within(x, INT32)
      ? size(x, INT32)
      : { ...size(x, ANY), form: isInteger(x) ? "double" : x.form, mayBeNaN: true, mayBeMinusZero: true };
  const each = <T extends JsValue>(child: T): T => loosened(child) as T;
  switch (pattern.kind) {
    case "number":
      return number(pattern);
    case "boolean":
    case "outside":
      return pattern;
    case "tagged":
      return { ...pattern, number: number(pattern.number) };
    case "array":
      return {
        ...pattern,
        length: size(pattern.length, LENGTHS),
        widths: pattern.widths.map((width) => size(width, LENGTHS)),
      };
    case "text":
    case "character":
    case "item":
    case "list":
    case "record":
      return mapChildren(pattern, each);
    default:
      return isNullish(pattern) ? pattern : MIXED;
  }
}

function patternAtTop(key: string, first: JsValue, { seen, travel }: Carried): JsValue {
  const pattern = seen === undefined ? first : common(first, seen);
  if (pattern.kind !== "number" || !isInteger(pattern)) return loosened(pattern);
  if (seen !== undefined) return { ...pattern, drifts: new Map([[key, ZERO]]) };
  return {
    ...pattern,
    ...meet(sum(pattern, travel), SAFE),
    drifts: new Map([...shifted(pattern.drifts, travel), [key, ZERO]]),
  };
}

/** What is known of a value besides its children. It only ever grows, so counts will do. */
function factsOf(value: JsValue): string {
  if (value.kind === "array")
    return String([value.storages.length, value.origins.length, value.era, value.isView, value.flavour]);
  if (value.kind === "list" || value.kind === "record")
    return String((value.kind === "list" ? value.origins : value.sites).length);
  return String(Boolean(value.kind === "tagged" ? value.mayBeHole : value.kind === "item" && value.missing));
}

function covers(top: JsValue, last: JsValue): boolean {
  const both = common(top, last);
  if (top.kind === "number" && both.kind === "number")
    return both.form === top.form && within(both, top) && both.mayBeMinusZero === top.mayBeMinusZero;
  if (both.kind !== top.kind || factsOf(both) !== factsOf(top)) return false;
  const children = childrenOf(both);
  return childrenOf(top).every((child, at) => covers(child, children[at]));
}

export class LoopTop {
  readonly limits: Limit[] = [];
  private readonly carried = new Map<Binding, Variable>();
  private readonly atTop: Variables;
  readonly header: BasicBlock;
  /** The block before it, the variables there, and the time on the emitter's clock. */
  readonly before: BasicBlock;
  readonly entry: Variables;
  readonly start: number;
  /** Once it is closed: how far its counter goes, and by how much each integer changes in an iteration. */
  span: Span | undefined;
  readonly steps: Map<Binding, Range> = new Map();
  readonly site: string;
  /** Whether it repeats the test of a deferred `throw` on the same elements, as the steps of a simulation do. */
  repeatsTest = false;
  private readonly swaps: boolean;
  private readonly era: number;

  /** Starts the loop's header. */
  constructor(
    private readonly e: KernelEmitter,
    loop: AnyNode,
  ) {
    const { b, knowledge } = e;
    e.halfSwap?.refuse();
    e.searched.clear();
    const names = namesAssignedIn(loop);
    this.site = e.site;
    const isAssigned = (binding: Binding): boolean => names.has(binding.name) && e.scope.find(binding.name) === binding;
    const firsts = [...e.variables]
      .filter(([binding]) => !binding.isConstant && (knowledge.carried.has(this.keyOf(binding)) || isAssigned(binding)))
      .map(([binding, value]) => [binding, copyOf(e, value)] as const);
    const before = b.block;
    [this.before, this.entry, this.start] = [before, new Map(e.variables), e.tick()];
    this.header = e.fn.addBlock();
    this.swaps = knowledge.swappingLoops.has(this.site);
    if (this.swaps) e.era++;
    this.era = e.era;
    for (const [binding, first] of firsts) {
      const key = this.keyOf(binding);
      const known = knowledge.carried.get(key);
      const pattern = patternAtTop(key, first, known ?? UNSEEN);
      const phis = partsOf(b.atEnd(before), first, pattern).map((value) =>
        b.atEnd(this.header).phi(value.type, [{ value, block: before }], binding.name),
      );
      const top = assemble(pattern, phis);
      this.carried.set(binding, { key, first, top, phis });
      e.variables.set(binding, top);
    }
    b.atEnd(before).br(this.header);
    b.atEnd(this.header);
    this.atTop = new Map(e.variables);
  }

  private keyOf(binding: Binding): string {
    return `${this.site} ${binding.key}`;
  }

  /** Whether a key among some `Drifts` is that of one of its variables. */
  carries(key: string): boolean {
    return [...this.carried.values()].some((variable) => variable.key === key);
  }

  /** Adds the back edge, and corrects what was taken for granted at the top. */
  close(): void {
    const { b, variables, knowledge, era, searched } = this.e;
    if (era !== this.era && !this.swaps) {
      knowledge.swappingLoops.add(this.site);
      knowledge.isSettled = false;
    }
    const iterations = this.mostIterations();
    checkIteration(this.e, this, iterations, this.atTop);
    const lasts = new Map(
      [...this.carried.keys()].map((binding) => [binding, copyOf(this.e, variables.get(binding) ?? MIXED)]),
    );
    for (const [binding, top] of this.atTop) {
      const last = lasts.get(binding) ?? variables.get(binding) ?? MIXED;
      const variable = this.carried.get(binding);
      if (variable) reconcile(this.e, [variable.first, last]);
      // A helper has assigned to it.
      if (variable === undefined && !isSame(top, last)) this.learn(this.keyOf(binding), UNSEEN);
      if (last.kind === "number" && last.ir.kind === "instruction" && last.ir.opcode === "phi")
        for (const phi of variable?.phis ?? []) searched.add(phi);
      if (variable === undefined || !this.holds(variable, last, iterations)) continue;
      for (const [at, part] of partsOf(b, last, top).entries()) variable.phis[at].addIncoming(part, b.block);
    }
    b.br(this.header);
    this.e.isLive = false;
  }

  private stepOf(key: string, last: JsValue | undefined): Range | undefined {
    return last?.kind === "number" && isInteger(last) ? last.drifts?.get(key) : undefined;
  }

  private mostIterations(): number {
    let most = Infinity;
    for (const [binding, { key, first, top }] of this.carried) {
      const step = this.stepOf(key, this.e.variables.get(binding));
      if (step === undefined || first.kind !== "number") continue;
      this.steps.set(binding, step);
      for (const { lesser, greater, gap } of this.limits) {
        const isCounter = ({ ir }: Num): boolean => top.kind === "number" && ir === top.ir;
        if (isCounter(lesser) && step.low > 0)
          this.span ??= { from: first, to: greater, extra: 1 - gap, step: step.low };
        if (isCounter(greater) && step.high < 0)
          this.span ??= { from: lesser, to: first, extra: 1 - gap, step: -step.high };
        const [rising, falling] = [lesser.drifts?.get(key), greater.drifts?.get(key)];
        if (rising && step.low > 0) most = Math.min(most, (greater.high - rising.low - first.low) / step.low);
        if (falling && step.high < 0) most = Math.min(most, (first.high + falling.high - lesser.low) / -step.high);
      }
    }
    return Math.max(Math.floor(most) + 1, 1);
  }

  private holds({ key, first, top }: Variable, last: JsValue, iterations: number): boolean {
    const known = this.e.knowledge.carried.get(key) ?? UNSEEN;
    const growths = known.growths + 1;
    const isCounted = known.seen === undefined && top.kind === "number" && isInteger(top) && first.kind === "number";
    const step = this.stepOf(key, last);
    if (isCounted && step !== undefined && last.kind === "number" && (top.mayBeMinusZero || !last.mayBeMinusZero)) {
      const far = (by: number): number => (by === 0 ? 0 : by * iterations);
      const travel = hull(known.travel, range(far(step.low), far(step.high)));
      if (within(sum(first, travel), SAFE)) {
        if (within(travel, known.travel)) return true;
        if (growths <= MAX_TRAVEL_GROWTHS) return this.learn(key, { seen: undefined, travel, growths });
      }
    }
    if (!isCounted && covers(top, last)) return true;
    // How far a counter was thought to travel says nothing once it turns out to be none.
    const seen = common(isCounted ? first : top, last);
    if (isCounted || seen.kind !== "number" || top.kind !== "number" || !isInteger(seen))
      return this.learn(key, { seen, travel: ZERO, growths: 0 });
    return this.learn(key, { seen: growths > 1 ? { ...seen, ...widen(top, seen) } : seen, travel: ZERO, growths });
  }

  private learn(key: string, carried: Carried): false {
    this.e.knowledge.carried.set(key, carried);
    this.e.knowledge.isSettled = false;
    return false;
  }
}
