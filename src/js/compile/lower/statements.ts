/** Statements, straight to SSA form. */

import type {
  DoWhileStatement,
  Expression,
  ForOfStatement,
  ForStatement,
  Statement,
  SwitchStatement,
  VariableDeclaration,
  WhileStatement,
} from "acorn";
import { Refusal } from "../../runtime/refusal.ts";
import { constantOf, literal, type Num } from "../numbers/number.ts";
import { applyOperator } from "../numbers/operators.ts";
import { isLoop, nodesUnder } from "../source.ts";
import { call } from "./calls.ts";
import { branch, comparison } from "./conditions.ts";
import type { Edge, JumpTarget, KernelEmitter } from "./emitter.ts";
import { evaluate, numberOf } from "./expressions.ts";
import { Restart } from "./knowledge.ts";
import { itemsWalked } from "./list-loops.ts";
import { checkStrays, deferThrow, mayDefer } from "./lookups.ts";
import { type Limit, LoopTop } from "./loops.ts";
import { readProperty, requireIterable } from "./members.ts";
import { after, type Fork, fork, join } from "./merge.ts";
import { returnFromKernel } from "./results.ts";
import { type JsValue, UNDEFINED } from "./values.ts";
import { bindPattern, declare, inScope, redeclareAll } from "./variables.ts";

/** Lowers an expression whose value is not used. Minifiers write `if` in this way. */
function perform(e: KernelEmitter, node: Expression): undefined {
  if (node.type === "SequenceExpression") for (const part of node.expressions) perform(e, part);
  else if (node.type === "ConditionalExpression") {
    const { yes, no } = branch(e, node.test);
    join(e, [...after(e, yes, () => perform(e, node.consequent)), ...after(e, no, () => perform(e, node.alternate))]);
  } else if (node.type === "LogicalExpression" && node.operator !== "??") {
    const { yes, no } = branch(e, node.left);
    const [taken, skipped] = node.operator === "&&" ? [yes, no] : [no, yes];
    join(e, [...after(e, taken, () => perform(e, node.right)), ...skipped]);
  } else if (node.type === "YieldExpression" && !node.delegate && e.frame.onYield)
    e.frame.onYield(node.argument ? evaluate(e, node.argument) : UNDEFINED);
  else evaluate(e, node);
}

function initialise(e: KernelEmitter, { kind, declarations }: VariableDeclaration): void {
  if (kind.includes("using")) e.refuse("is not supported");
  for (const { id, init } of declarations) {
    const value = init ? evaluate(e, init) : UNDEFINED;
    if (init || kind !== "var") bindPattern(e, id, value, kind !== "var");
  }
}

function withTarget(
  e: KernelEmitter,
  kind: JumpTarget["kind"],
  labels: readonly string[],
  body: (target: JumpTarget) => void,
): void {
  const target: JumpTarget = { kind, labels, breaks: [], continues: [] };
  e.frame.targets.push(target);
  body(target);
  e.frame.targets.pop();
  join(e, [...e.leave(), ...target.breaks]);
}

interface LoopParts {
  /** How many iterations it is expected to have, if they are to be written out. */
  readonly unrolled?: number;
  readonly test?: ((limits: Limit[] | undefined) => Fork) | undefined;
  readonly enter?: () => void;
  readonly update?: () => void;
}

function loop(
  e: KernelEmitter,
  node: ForStatement | ForOfStatement | WhileStatement | DoWhileStatement,
  labels: readonly string[],
  parts: LoopParts,
): void {
  withTarget(e, "loop", labels, ({ breaks, continues }) => {
    const test = (limits?: Limit[]): void => {
      if (parts.test === undefined || !e.isLive) return;
      const { yes, no } = parts.test(limits);
      breaks.unshift(...no);
      join(e, yes);
    };
    const iterate = (limits?: Limit[]): void => {
      if (node.type !== "DoWhileStatement") test(limits);
      if (e.isLive) parts.enter?.();
      execute(e, node.body);
      join(e, [...e.leave(), ...continues.splice(0)]);
      if (e.isLive) parts.update?.();
      if (node.type === "DoWhileStatement") test(limits);
    };
    const { copy } = e;
    const unlike = e.knowledge.writtenOut.get(e.site);
    const unrolled = unlike ?? parts.unrolled;
    // One more finds that the test fails. Should it not, the loop goes on from there.
    for (let at = 0; unrolled && at <= unrolled && e.isLive; at++) {
      e.copy = `${copy}${unlike ? "~" : "#"}${at}`;
      iterate();
    }
    e.copy = copy;
    if (!e.isLive) return;
    const top = new LoopTop(e, node);
    e.loops.push(top);
    iterate(top.limits);
    if (e.isLive) top.close();
    e.loops.pop();
  });
  if (e.loops.length === 0) checkStrays(e);
}

function forLoop(e: KernelEmitter, node: ForStatement, labels: readonly string[]): void {
  const { init, test, update } = node;
  const unrolled = itemsWalked(e, node);
  inScope(e, init ? [init] : [], () => {
    if (init?.type === "VariableDeclaration") initialise(e, init);
    else if (init) perform(e, init);
    // Iterations have variables of their own: a function that the initialiser made keeps the first ones.
    if (init?.type === "VariableDeclaration" && init.kind === "let") redeclareAll(e);
    loop(e, node, labels, {
      unrolled,
      test: test ? (limits) => branch(e, test, limits) : undefined,
      update: () => update && perform(e, update),
    });
  });
}

function bindItem(e: KernelEmitter, { left }: ForOfStatement, item: JsValue): void {
  if (left.type === "VariableDeclaration") bindPattern(e, left.declarations[0].id, item, left.kind !== "var");
  else bindPattern(e, left, item, false);
}

/** What a loop goes through. If that is a call of a generator, this lowers it, with the loop's body at each `yield`. */
function itemsOf(e: KernelEmitter, node: ForOfStatement, labels: readonly string[]): JsValue | undefined {
  const { right } = node;
  if (right.type !== "CallExpression") return evaluate(e, right);
  const { frame, scope, copy } = e;
  let items: JsValue | undefined;
  withTarget(e, "loop", labels, ({ continues }) => {
    const onYield = (item: JsValue): void => {
      const inner = { frame: e.frame, scope: e.scope, copy: e.copy };
      Object.assign(e, { frame, scope, copy: `${copy}(${e.site})` });
      inScope(e, [node.left], () => {
        bindItem(e, node, item);
        execute(e, node.body);
      });
      join(e, [...e.leave(), ...continues.splice(0)]);
      Object.assign(e, inner);
    };
    items = e.at(right, () => call(e, right, onYield));
  });
  return items;
}

function forOf(e: KernelEmitter, node: ForOfStatement, labels: readonly string[], unrolled: number): void {
  if (node.await) e.refuse("is not supported");
  const items = itemsOf(e, node, labels);
  if (items === undefined) return;
  requireIterable(e, items);
  const counter = declare(e, "", false);
  const position = (): JsValue => e.variables.get(counter) ?? UNDEFINED;
  e.variables.set(counter, literal(0));
  const length = (): Num => numberOf(e, readProperty(e, items, { kind: "fixed", value: "length" }));
  if (items.kind !== "growing" && constantOf(length()) === 0) return;
  const parts: LoopParts = {
    unrolled,
    test(limits): Fork {
      limits?.push({ lesser: numberOf(e, position()), greater: length(), gap: 1 });
      return fork(e, comparison(e, "<", position(), length()));
    },
    enter: () => bindItem(e, node, readProperty(e, items, position())),
    update: () => e.variables.set(counter, applyOperator(e, "+", numberOf(e, position()), literal(1))),
  };
  e.holding([items], () => loop(e, node, labels, parts));
}

function choose(e: KernelEmitter, { discriminant, cases }: SwitchStatement, labels: readonly string[]): void {
  const subject = evaluate(e, discriminant);
  inScope(
    e,
    cases.flatMap(({ consequent }) => consequent),
    () =>
      withTarget(e, "switch", labels, ({ breaks }) => {
        const entries = cases.map(({ test }): Edge[] => {
          if (!test || !e.isLive) return [];
          const { yes, no } = fork(e, comparison(e, "===", subject, evaluate(e, test)));
          join(e, no);
          return yes;
        });
        (entries[cases.findIndex(({ test }) => !test)] ?? breaks).push(...e.leave());
        for (const [at, { consequent }] of cases.entries()) {
          join(e, [...e.leave(), ...entries[at]]);
          for (const statement of consequent) execute(e, statement);
        }
      }),
  );
}

function leaveFunction(e: KernelEmitter, value: JsValue): void {
  if (e.frame.caller !== undefined) e.frame.returns.push(...e.leave(value));
  else if (e.isLive) returnFromKernel(e, value);
}

/** Each arm of `?:` returns by itself, so they may differ in type. Minifiers join `return`s in this way. */
export function returnValueOf(e: KernelEmitter, node: Expression | null | undefined): void {
  if (node?.type === "SequenceExpression") {
    for (const part of node.expressions.slice(0, -1)) perform(e, part);
    returnValueOf(e, node.expressions.at(-1));
  } else if (node?.type === "ConditionalExpression") {
    const { yes, no } = branch(e, node.test);
    for (const [edges, arm] of [
      [yes, node.consequent],
      [no, node.alternate],
    ] as const) {
      join(e, edges);
      if (e.isLive) e.at(arm, () => returnValueOf(e, arm));
    }
  } else leaveFunction(e, node ? evaluate(e, node) : UNDEFINED);
}

const MAX_ABANDONED = 16;

/** A branch without loops that cannot be compiled is likely to be a rare one, which logs or reports. The code gives up there. */
function executeOrGiveUp(e: KernelEmitter, node: Statement | null | undefined): undefined {
  if (!node) return;
  const { abandoned } = e.knowledge;
  const site = e.at(node, () => e.site);
  const refusal = abandoned.get(site);
  if (refusal !== undefined) return void e.leaveBy({ ...refusal, failure: "fault" });
  const depth = e.loops.length;
  try {
    execute(e, node);
  } catch (thrown) {
    const isRare = e.loops.length === depth && !nodesUnder(node).some(isLoop) && abandoned.size < MAX_ABANDONED;
    if (!(thrown instanceof Refusal) || !isRare || e.isExhausted || !e.knowledge.isSettled) throw thrown;
    abandoned.set(site, thrown);
    throw new Restart();
  }
}

function lowerStatement(e: KernelEmitter, node: Statement, labels: readonly string[]): unknown {
  switch (node.type) {
    case "EmptyStatement":
    case "FunctionDeclaration":
      return;
    case "ExpressionStatement":
      return perform(e, node.expression);
    case "VariableDeclaration":
      return initialise(e, node);
    case "BlockStatement":
      return inScope(e, node.body, () => {
        for (const statement of node.body) execute(e, statement);
      });
    case "IfStatement": {
      const { yes, no } = branch(e, node.test);
      const run = yes.length > 0 && no.length > 0 ? executeOrGiveUp : execute;
      const taken = mayDefer(e, node.consequent, yes) ? (): undefined => deferThrow(e, yes) : run;
      return join(e, [
        ...after(e, yes, () => taken(e, node.consequent)),
        ...after(e, no, () => run(e, node.alternate)),
      ]);
    }
    case "ForStatement":
      return forLoop(e, node, labels);
    case "WhileStatement":
    case "DoWhileStatement":
      return loop(e, node, labels, { test: (limits) => branch(e, node.test, limits) });
    case "ForOfStatement":
      return inScope(e, [node.left], () => forOf(e, node, labels, itemsWalked(e, node)));
    case "SwitchStatement":
      return choose(e, node, labels);
    case "LabeledStatement":
      return withTarget(e, "block", [node.label.name], () => execute(e, node.body, [...labels, node.label.name]));
    case "BreakStatement":
    case "ContinueStatement": {
      const isBreak = node.type === "BreakStatement";
      const target = e.frame.targets.findLast(({ kind, labels }) =>
        node.label ? labels.includes(node.label.name) : kind === "loop" || (isBreak && kind === "switch"),
      );
      return (isBreak ? target?.breaks : target?.continues)?.push(...e.leave());
    }
    case "ReturnStatement":
      return returnValueOf(e, node.argument);
    case "ThrowStatement":
      return e.giveUp("throw", "was reached");
    default:
      return e.refuse("is not supported");
  }
}

export function execute(
  e: KernelEmitter,
  node: Statement | null | undefined,
  labels: readonly string[] = [],
): undefined {
  if (node && e.isLive) e.at(node, () => lowerStatement(e, node, labels));
}
