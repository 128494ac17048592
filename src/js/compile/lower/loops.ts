/**
 * The variables that a loop carries. An integer that moves by bounded steps, in a loop whose test bounds the number
 * of iterations, stays within steps times iterations of its start; so counters and sums remain integers. Other
 * ranges are widened until they hold (Cousot and Cousot, 1977).
 */

import type { AnyNode } from "acorn";
import type { PhiInst } from "../../../ir/index.ts";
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
import { isInteger, literal, type Num } from "../numbers/number.ts";
import { namesIn, nodesUnder } from "../source.ts";
import type { Emitter } from "./emitter.ts";
import type { Carried } from "./knowledge.ts";
import { checkStrays } from "./lookups.ts";
import { assemble, childrenOf, common, isSame, partsOf } from "./merge.ts";
import { isNullish } from "./primitives.ts";
import { type Binding, type JsValue, MIXED, type Variables } from "./values.ts";

/** Every iteration starts with `lesser <= greater`. */
export interface Limit {
  readonly lesser: Num;
  readonly greater: Num;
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

function namesAssignedIn(loop: AnyNode): ReadonlySet<string> {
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
  switch (pattern.kind) {
    case "number":
      return number(pattern);
    case "boolean":
      return pattern;
    case "tagged":
      return { ...pattern, number: number(pattern.number) };
    case "array": {
      const { length, rows } = pattern;
      return { ...pattern, length: size(length, LENGTHS), rows: rows && { ...rows, width: size(rows.width, LENGTHS) } };
    }
    case "list":
      return { ...pattern, items: pattern.items.map(loosened) };
    case "record":
      return { ...pattern, fields: new Map([...pattern.fields].map(([name, field]) => [name, loosened(field)])) };
    default:
      return isNullish(pattern) ? loosened(common(pattern, literal(0))) : MIXED;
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

function covers(top: JsValue, last: JsValue): boolean {
  const both = common(top, last);
  if (top.kind === "number" && both.kind === "number")
    return both.form === top.form && within(both, top) && both.mayBeMinusZero === top.mayBeMinusZero;
  if (top.kind === "array" && both.kind === "array")
    return (
      both.storages.length === top.storages.length &&
      both.era === top.era &&
      both.isPart === top.isPart &&
      both.isSubclass === top.isSubclass
    );
  if (both.kind !== top.kind) return false;
  const children = childrenOf(both);
  return childrenOf(top).every((child, at) => covers(child, children[at]));
}

export class LoopTop {
  readonly limits: Limit[] = [];
  private readonly carried = new Map<Binding, Variable>();
  private readonly atTop: Variables;
  private readonly header;
  private readonly site: string;
  private readonly swaps: boolean;
  private readonly era: number;

  /** Starts the loop's header. */
  constructor(
    private readonly e: Emitter,
    loop: AnyNode,
  ) {
    const { b, knowledge } = e;
    e.halfSwap?.refuse();
    e.searched.clear();
    const [before, names] = [b.block, namesAssignedIn(loop)];
    this.header = e.fn.addBlock();
    this.site = e.site;
    this.swaps = knowledge.swappingLoops.has(this.site);
    if (this.swaps) e.era++;
    this.era = e.era;
    for (const [binding, first] of e.variables) {
      if (binding.isConstant) continue;
      const key = this.keyOf(binding);
      const known = knowledge.carried.get(key);
      if (known === undefined && !(names.has(binding.name) && e.scope.find(binding.name) === binding)) continue;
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

  /** Adds the back edge, and corrects what was taken for granted at the top. */
  close(): void {
    const { b, variables, knowledge, era, searched } = this.e;
    if (era !== this.era && !this.swaps) {
      knowledge.swappingLoops.add(this.site);
      knowledge.isSettled = false;
    }
    const iterations = this.mostIterations();
    if (iterations === Infinity) checkStrays(this.e);
    for (const [binding, top] of this.atTop) {
      const last = variables.get(binding) ?? MIXED;
      const variable = this.carried.get(binding);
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
    for (const [binding, { key, first }] of this.carried) {
      const step = this.stepOf(key, this.e.variables.get(binding));
      if (step === undefined || first.kind !== "number") continue;
      for (const { lesser, greater } of this.limits) {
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
    const seen = common(top, last);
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
