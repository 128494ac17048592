/**
 * The new loops as C for people to read. The model counts each loop from zero and skews it freely; here a loop runs
 * over the source's own variable wherever that takes only a change of origin. Vector lanes and jammed rows are shown
 * as the loops that they come from, with a comment.
 */

import { constantOf, exprOf, minus, namesIn, plus, times } from "../../lower/expressions.ts";
import {
  type Instance,
  isThreaded,
  LANE_IN_TILE,
  type Loop,
  type Nest,
  ROW_IN_TILE,
  straightLinesOf,
} from "../../lower/nest.ts";
import type { Optimised } from "../../optimise/optimise.ts";
import type { Role } from "../../plan/piece.ts";
import { depthOf, instancesFrom, isLockstep } from "../../plan/plan.ts";
import { stepName } from "../../plan/print.ts";
import { asLinear, nameExpr, substituteExpr } from "../../schedule/ast/expressions.ts";
import type { AstCondition, AstExpr } from "../../schedule/ast/nodes.ts";
import { printCondition, printExpr } from "../../schedule/ast/print-c.ts";
import type { SourceLoop } from "../../scop/model.ts";
import type { Polynomial } from "../../scop/polynomial.ts";
import { isOpen } from "../../vector/divergence.ts";
import { Buffers } from "./buffers.ts";
import { type Surroundings, statementLines } from "./statements.ts";
import { Vocabulary } from "./vocabulary.ts";

/** The listing's variable is `sign * iterator + shift`. */
interface LoopVariable {
  readonly name: string;
  readonly sign: number;
  readonly shift: AstExpr;
  /** For a loop over the diagonals of a wavefront, the source's variable, which is worked out inside it. */
  readonly derived?: LoopVariable;
}

/** Stands for a loop's iterator while its variable is being chosen. */
const PENDING = "_pending";

function roleComment(role: Role, tiled: string): string[] {
  if (role.kind === "tile") return [`tiles of ${role.size} along ${tiled}`];
  if (role.kind === "panel") return ["as many strips as fit the cache"];
  if (role.kind === "plain")
    return role.speculated ? [`${role.speculated} vector lanes pass over what changes nothing`] : [];
  const manner = role.kind === "lanes" ? `${role.size} vector lanes` : `unroll-and-jam by ${role.size}`;
  return [role.parallel ? manner : `${manner}, on a wavefront`];
}

class Listing implements Surroundings {
  readonly lines: string[] = [];
  readonly words: Vocabulary;
  readonly buffers: Buffers;
  private readonly values = new Map<string, AstExpr>();
  /** The variables of the loops around the line at hand, and whether each runs several iterations at once. */
  private readonly open = new Map<string, boolean>();
  private readonly declared = new Set<string>();

  constructor(optimised: Optimised) {
    const { scop, program } = optimised;
    this.words = new Vocabulary(scop);
    for (const [at, { name }] of scop.parameters.entries())
      this.values.set(name, this.words.terms.toExpr(this.words.parameters[at]));
    for (const name of [ROW_IN_TILE, LANE_IN_TILE]) this.values.set(name, exprOf(0));
    for (const value of this.values.values()) for (const name of namesIn(value)) this.declared.add(name);
    for (const array of scop.arrays) this.declared.add(this.words.arrayName(array));
    for (const { strips } of program.panels) this.values.set(strips, nameExpr(this.freshName("strips")));
    this.buffers = new Buffers(optimised, this);
  }

  rename(expr: AstExpr): AstExpr {
    return this.words.terms.tidy(substituteExpr(expr, this.values));
  }

  private unusedName(wish: string): string {
    let name = wish;
    for (let suffix = 2; this.declared.has(name) || this.open.has(name); suffix++) name = `${wish}${suffix}`;
    return name;
  }

  freshName(wish: string): string {
    const name = this.unusedName(wish);
    this.declared.add(name);
    return name;
  }

  print(nest: Nest, indent: string): void {
    if (nest.kind === "block") for (const child of nest.children) this.print(child, indent);
    else if (nest.kind === "loop") this.loop(nest, indent);
    else if (nest.kind === "straight")
      for (const line of nest.instances.flatMap((instance) => statementLines(instance, this)))
        this.lines.push(indent + line);
    else {
      const header = `if (${printCondition(this.condition(nest.condition))})`;
      if (nest.otherwise === undefined) this.headed(header, [], nest.body, indent);
      else {
        this.lines.push(`${indent}${header} {`);
        this.print(nest.body, `${indent}  `);
        this.lines.push(`${indent}} else {`);
        this.print(nest.otherwise, `${indent}  `);
        this.lines.push(`${indent}}`);
      }
    }
  }

  private headed(
    header: string,
    comments: readonly string[],
    body: Nest,
    indent: string,
    opening: readonly string[] = [],
  ): void {
    const at = this.lines.push("") - 1;
    for (const line of opening) this.lines.push(`${indent}  ${line}`);
    this.print(body, `${indent}  `);
    // An `if` gets braces, lest an `else` attach to it.
    const isOne =
      body.kind === "loop" ? opening.length === 0 : body.kind === "straight" && this.lines.length === at + 2;
    this.lines[at] =
      `${indent}${header}${isOne ? "" : " {"}${comments.length > 0 ? `  // ${comments.join("; ")}` : ""}`;
    if (!isOne) this.lines.push(`${indent}}`);
  }

  /** With what is subtracted moved to the other side. */
  private condition(condition: AstCondition): AstCondition {
    if (condition.kind !== "compare")
      return { ...condition, operands: condition.operands.map((operand) => this.condition(operand)) };
    const gap = asLinear(this.rename(minus(condition.left, condition.right)));
    const left: AstExpr = { ...gap, constant: 0n, terms: gap.terms.filter(({ coefficient }) => coefficient > 0n) };
    const { terms } = this.words;
    return { ...condition, left: terms.tidy(left), right: terms.tidy(minus(left, gap)) };
  }

  private loop(loop: Loop, indent: string): void {
    const role = loop.plan?.role;
    const busiest = straightLinesOf(loop)
      .flatMap(({ instances }) => instances)
      .reduce((best, instance) => (instancesFrom(instance.piece, 0) > instancesFrom(best.piece, 0) ? instance : best));
    const { name: wish, sign, shift, derived } = this.iteratorOf(loop, busiest);
    const name = this.unusedName(wish);
    const { terms } = this.words;
    const bound = (expr: AstExpr): string => printExpr(terms.tidy(plus(times(sign, this.rename(expr)), shift)));
    const [first, last, beyond] = [loop.lower, loop.upper, plus(loop.upper, 1)].map(bound);
    const test = `${name} ${sign > 0 ? "<" : ">"}${beyond.length <= last.length ? ` ${beyond}` : `= ${last}`}`;
    const way = sign > 0 ? "+" : "-";
    const step = constantOf(loop.step) === 1 ? way + way : ` ${way}= ${printExpr(this.rename(loop.step))}`;
    const own = loop.plan && busiest.piece.steps[depthOf(loop.plan)];
    const comments = [
      ...(role && own ? roleComment(role, stepName(busiest.piece, own)) : []),
      ...(isThreaded(loop) ? ["shared among threads"] : []),
    ];
    this.enter(loop.iterator, { name, sign, shift }, role !== undefined && isLockstep(role));
    const inner = derived && { ...derived, name: this.unusedName(derived.name) };
    const opening = inner ? [this.derive(loop.iterator, inner)] : [];
    const header = isOpen(loop) ? "while (true)" : `for (long ${name} = ${first}; ${test}; ${name}${step})`;
    this.headed(header, comments, loop.body, indent, opening);
    this.values.delete(loop.iterator);
    for (const closed of [name, inner?.name ?? name]) this.open.delete(closed);
  }

  /** From here on `iterator` is spelt in terms of the variable, whose declaration this returns. */
  private derive(iterator: string, { name, sign, shift }: LoopVariable): string {
    const value = this.words.terms.tidy(plus(times(sign, this.rename(nameExpr(iterator))), shift));
    this.enter(iterator, { name, sign, shift }, false);
    return `long ${name} = ${printExpr(value)};`;
  }

  private enter(iterator: string, { name, sign, shift }: LoopVariable, isInStep: boolean): void {
    this.words.terms.counter(name, this.open.size);
    this.open.set(name, isInStep);
    this.values.set(iterator, times(sign, minus(nameExpr(name), shift)));
  }

  private iteratorOf(loop: Loop, instance: Instance): LoopVariable {
    const plain = (name: string): LoopVariable => ({ name, sign: 1, shift: exprOf(0) });
    if (loop.plan === undefined) return plain(isThreaded(loop) ? "tile" : "wave");
    const { piece } = instance;
    const { counter, form, role } = piece.steps[depthOf(loop.plan)];
    const at = counter ?? form.counters.findLastIndex((coefficient) => coefficient !== 0);
    const source: SourceLoop | undefined = piece.statement.loops[at];
    const name = source === undefined ? "step" : source.name;
    if (role.kind === "tile") return plain(`${name}_tile`);
    if (role.kind === "panel") return plain(`${name}_start`);
    const value = source && this.sourceVariable(instance, at, loop.iterator);
    if (value === undefined) return plain(`${name}_count`);
    const own = asLinear(value).terms.find(({ term }) => term.kind === "name" && term.name === PENDING);
    const sign = Number(own?.coefficient ?? 0);
    const shift = minus(value, times(sign, nameExpr(PENDING)));
    if (Math.abs(sign) !== 1 || namesIn(shift).some((used) => used.includes("@"))) return plain(`${name}_count`);
    // Iterations that run in step share the loops inside them, so those cannot move with them.
    const isSheared = form.counters.filter(Boolean).length > 1 && namesIn(shift).some((used) => this.open.get(used));
    return isSheared ? { ...plain("diagonal"), derived: { name, sign, shift } } : { name, sign, shift };
  }

  /** The source's variable of a statement's loop, with `PENDING` for `iterator`. Inner iterators get an `@`. */
  private sourceVariable({ piece, counters }: Instance, at: number, iterator: string): AstExpr | undefined {
    const { terms } = this.words;
    const valueOfCounter = (expr: AstExpr): Polynomial => {
      const unbound = namesIn(expr).filter((name) => !this.values.has(name));
      const marks = unbound.map((name) => [name, nameExpr(name === iterator ? PENDING : `@${name}`)] as const);
      return terms.fromExpr(substituteExpr(expr, new Map([...this.values, ...marks])));
    };
    const { loops } = piece.statement;
    const { variable, loop } = loops[at];
    if (variable === undefined) return loop === undefined ? terms.toExpr(valueOfCounter(counters[at])) : undefined;
    const known = new Map(loops.map(({ symbol }, depth) => [symbol ?? -1, valueOfCounter(counters[depth])]));
    return terms.toExpr(this.words.symbolic(variable, known));
  }
}

export function printLoops(optimised: Optimised): string {
  const listing = new Listing(optimised);
  listing.print(optimised.outline, "");
  return `${[...listing.buffers.declarations, ...listing.lines].join("\n")}\n`;
}
