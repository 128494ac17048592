/** One instance of a statement as lines of C. */

import type { Value } from "../../ir/index.ts";
import type { Instance, Place } from "../../lower/nest.ts";
import type { AstExpr } from "../../schedule/ast/nodes.ts";
import { isMarked } from "../../scop/irregular/markers.ts";
import type { Access, Compute, Operation, Store } from "../../scop/model.ts";
import { inputsOf } from "../../scop/operations.ts";
import { add, constant, type Polynomial, scale, substitute } from "../../scop/polynomial.ts";
import type { Typed } from "./addresses.ts";
import { givesUnsigned, infixOperator, operationText } from "./operators.ts";
import { arithmetic, atom, bracketed, type CText, choice, infix, typeName } from "./text.ts";
import type { Vocabulary } from "./vocabulary.ts";

/** What a statement needs to know of the listing around it. */
export interface Surroundings {
  readonly words: Vocabulary;
  /** An expression of the outline, in the listing's names. */
  rename(expr: AstExpr): AstExpr;
  readonly buffers: { element(place: Place): string };
  freshName(wish: string): string;
}

/** Longer expressions are cut, by naming their parts. */
const MAX_LENGTH = 160;

class StatementPrinter {
  private readonly lines: string[] = [];
  private readonly texts = new Map<Operation, CText>();
  private readonly pointers = new Map<Operation, Typed>();
  private readonly variables: readonly Polynomial[];

  constructor(
    private readonly instance: Instance,
    private readonly around: Surroundings,
  ) {
    const { parameters, terms } = around.words;
    this.variables = [...parameters, ...instance.counters.map((counter) => terms.fromExpr(around.rename(counter)))];
  }

  print(): string[] {
    const { operations } = this.instance.piece.statement;
    const readers = new Map<Operation, Operation[]>(operations.map((operation) => [operation, []]));
    // What is only tested before a load is tested again where the loaded value is used.
    for (const operation of operations)
      for (const input of inputsOf(operation.kind === "load" ? { ...operation, guard: undefined } : operation))
        readers.get(input)?.push(operation);
    /** For each value, the line of the listing in which it is last spelt out. */
    const printedAt = new Map<Operation, number>();
    for (const [at, operation] of [...operations.entries()].reverse())
      printedAt.set(operation, Math.max(at, ...(readers.get(operation) ?? []).map((user) => printedAt.get(user) ?? 0)));
    for (const [at, operation] of operations.entries()) {
      if (operation.kind === "store") {
        this.lines.push(this.store(operation));
        continue;
      }
      if (operation.kind === "compute" && isMarked(operation, "while"))
        this.lines.push(`if (no_lane(${this.text(operation.operands[0]).text})) break;`);
      const text = this.expression(operation);
      const uses = readers.get(operation)?.length ?? 0;
      const isOverwritten =
        operation.kind === "load" &&
        operations
          .slice(at, printedAt.get(operation))
          .some((later) => later.kind === "store" && later.access.array === operation.access.array);
      const isComputed = operation.kind === "compute" || operation.kind === "select";
      const isShared = uses > 1 && operation.type.kind !== "ptr" && / |\(/.test(text.text.replace(/\[[^\]]*\]/g, ""));
      const isTooLong = text.text.length > MAX_LENGTH && readers.get(operation)?.[0]?.kind !== "store";
      const needsName = isOverwritten || (isComputed && (isShared || isTooLong));
      this.texts.set(operation, needsName ? this.declare(operation, text) : text);
    }
    return this.lines;
  }

  private readonly text = (operation: Operation): CText => this.texts.get(operation) ?? atom("?");

  private declare(operation: Exclude<Operation, Store>, value: CText): CText {
    const source = "instruction" in operation ? operation.instruction : undefined;
    const { words } = this.around;
    const own = source && words.variableName(source);
    const name = this.around.freshName(own ?? "value");
    const isUnsigned = own ? words.isUnsigned(own) : source !== undefined && givesUnsigned(source);
    const guard = "guard" in operation ? operation.guard : undefined;
    const { text } = guard ? choice(this.text(guard), value, atom("0")) : value;
    this.lines.push(`${typeName(operation.type, isUnsigned)} ${name} = ${text};`);
    return atom(name);
  }

  private expression(operation: Exclude<Operation, Store>): CText {
    const { words } = this.around;
    if (operation.kind === "invariant") return words.value(operation.value);
    if (operation.kind === "index") return arithmetic(words.terms.print(this.polynomial(operation.polynomial)));
    if (operation.kind === "compute" && isMarked(operation, "data")) return this.text(operation.operands[0]);
    if (operation.kind === "compute" && isMarked(operation, "load")) return atom(this.lookUp(operation).text);
    if (operation.kind === "compute") return operationText(operation.instruction, operation.operands.map(this.text));
    if (operation.kind === "load") {
      const element = this.element(operation.access);
      this.pointers.set(operation, element);
      return atom(element.text);
    }
    const [condition, whenTrue, whenFalse] = [operation.condition, operation.whenTrue, operation.whenFalse].map(
      this.text,
    );
    if (whenFalse.text === "false") return infix(condition, "&&", whenTrue);
    return whenTrue.text === "true" ? infix(condition, "||", whenFalse) : choice(condition, whenTrue, whenFalse);
  }

  private store({ access, value: stored, guard }: Store): string {
    // An assignment narrows by itself, to a type whose sign the IR does not tell.
    const isNarrowed = stored.kind === "compute" && stored.instruction.opcode === "trunc";
    const value = isNarrowed && this.text(stored).text.startsWith("(") ? stored.operands[0] : stored;
    const target = this.element(access).text;
    let assignment = `${target} = ${this.text(value).text};`;
    if (value.kind === "compute" && !/^\w+$/.test(this.text(value).text)) {
      const [first, second, third] = value.operands.map(this.text);
      const operator = infixOperator(value.instruction) ?? "";
      if (/^([-+*/%&|^]|<<|>>)$/.test(operator) && first.text === target)
        assignment = `${target} ${operator}= ${second.text};`;
      else if (
        value.instruction.opcode === "call" &&
        value.instruction.intrinsic === "fmuladd" &&
        third.text === target
      )
        assignment = `${target} += ${infix(first, "*", second).text};`.replace(" += -", " -= ");
    }
    return guard ? `if (${this.text(guard).text}) ${assignment}` : assignment;
  }

  private polynomial(polynomial: Polynomial): Polynomial {
    return substitute(polynomial, (at) => this.variables[at]);
  }

  private element(access: Access): Typed {
    const { words } = this.around;
    const { array, pointer, type } = access;
    const place = this.instance.places.get(access);
    if (place !== undefined) return { text: this.around.buffers.element(place), type: null };
    if (array.kind !== "memory") return { text: array.name, type: null };
    const { base, offset } = pointer
      ? this.address(pointer)
      : (words.member(array.base, array.start) ?? words.address(array.base));
    const size = words.scop.function.module.dataLayout.allocSize(type);
    return words.at(base, add(offset, this.polynomial(access.offset)), size);
  }

  private lookUp({ operands: [table, index, ...constants], type }: Compute): Typed {
    const { words } = this.around;
    const { base, offset } = this.address(table);
    const [step, start] = constants.map((number) => BigInt(this.text(number).text));
    const bytes = add(offset, scale(this.index(index), step), constant(start));
    return words.at(base, bytes, words.scop.function.module.dataLayout.allocSize(type));
  }

  /** A looked-up index may come already scaled to bytes. */
  private index(operand: Operation): Polynomial {
    if (operand.kind === "index") return this.polynomial(operand.polynomial);
    const [index, factor] = operand.kind === "compute" && operand.instruction.opcode === "mul" ? operand.operands : [];
    const scaling = factor && /^-?\d+$/.exec(this.text(factor).text)?.[0];
    const atomOf = (part: Operation): Polynomial => this.around.words.terms.atom(bracketed(this.text(part)));
    return index && scaling ? scale(atomOf(index), BigInt(scaling)) : atomOf(operand);
  }

  private address(pointer: Operation): { base: Typed; offset: Polynomial } {
    const { words } = this.around;
    if (pointer.kind === "invariant") return words.address(pointer.value);
    if (pointer.kind !== "compute" || pointer.instruction.opcode !== "getelementptr")
      return { base: this.pointers.get(pointer) ?? { text: bracketed(this.text(pointer)), type: null }, offset: [] };
    const { instruction, operands } = pointer;
    const index = (original: Value): Polynomial => this.index(operands[instruction.operands.indexOf(original)]);
    const { base, offset } = this.address(operands[0]);
    return { base, offset: add(offset, words.bytesMoved(instruction, index)) };
  }
}

export function statementLines(instance: Instance, around: Surroundings): string[] {
  return new StatementPrinter(instance, around).print();
}
