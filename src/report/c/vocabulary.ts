/** The values, parameters and arrays of a SCoP, in the words of its source. */

import {
  enclosingSubprogram,
  type GetElementPtrInst,
  type Instruction,
  type IRFunction,
  isOpcode,
  MDNode,
  type Value,
  valueName,
} from "../../ir/index.ts";
import type { Conjunction } from "../../scop/algebra/symbols.ts";
import { content, negate, shrink } from "../../scop/algebra/terms.ts";
import type { Scop, ScopArray } from "../../scop/model.ts";
import { debugDescriptions, isCompilers, SourceNames, UniqueNames } from "../../scop/names.ts";
import {
  add,
  asConstant,
  constant,
  constantTerm,
  multiply,
  type Polynomial,
  scale,
  substitute,
  subtract,
  ZERO,
} from "../../scop/polynomial.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { isWrittenBy } from "../../target/front-ends.ts";
import { isBatchSize } from "../../transforms/canonical/push-calls.ts";
import { constantOffset } from "../../transforms/edit/address.ts";
import { languageOf } from "../sites.ts";
import { dereference, type Typed } from "./addresses.ts";
import { elementsOf, holdsUnsigned, isReserved, memberAt, tagOf, typeOf } from "./debug-types.ts";
import { commonMember, fortranElement } from "./fortran.ts";
import { hasDescriptor } from "./library-types.ts";
import { operationText } from "./operators.ts";
import { Terms } from "./terms.ts";
import { arithmetic, atom, bracketed, type CText, infix } from "./text.ts";

/** How far a value with no name is spelt out as the computation that it comes from. */
const MAX_DEPTH = 6;

interface Variable extends Typed {
  /** It belongs to the function itself, and not to a helper that was inlined. */
  readonly isOwn: boolean;
}

/** For a variable that has been taken apart into its fields. */
function partName(name: string, variable: MDNode, value: Value, offset: number): string {
  const field = memberAt(typeOf(variable), offset)?.stringField("name") ?? "";
  // The fields of Rust's slices.
  if (field === "length" && value.type.kind === "int") return `${name}.len()`;
  return field === "data_ptr" || !/^[a-z]\w*$/i.test(field) ? name : `${name}.${field}`;
}

/** The only local variable of the function's own type. */
function returnedLocal({ subprogram }: IRFunction): MDNode | undefined {
  const [returned] = subprogram?.nodeField("type")?.nodeField("types")?.operands ?? [];
  const locals = (subprogram?.nodeField("retainedNodes")?.operands ?? []).filter(
    (node): node is MDNode => node instanceof MDNode && node.field("arg") === null && node.field("type") === returned,
  );
  return locals.length === 1 ? locals[0] : undefined;
}

/** The values that flang's own variables say are the extents of arrays. */
function extentsIn(fn: IRFunction): [Value, string][] {
  const descriptions = languageOf(fn) === "Fortran" ? debugDescriptions(fn) : [];
  return descriptions.flatMap(({ variable: array }) =>
    elementsOf(typeOf(array)).flatMap((range, at) =>
      descriptions
        .filter(({ variable }) => variable === range.field("count"))
        .map(({ value }): [Value, string] => [value, `size(${array.stringField("name")}, ${at + 1})`]),
    ),
  );
}

function variablesOf(fn: IRFunction): Map<Value, Variable> {
  const variables = new Map<Value, Variable>();
  for (const { value, variable, isAddress, partAt } of debugDescriptions(fn)) {
    const name = variable.stringField("name");
    const text = name !== null && partAt !== undefined ? partName(name, variable, value, partAt) : name;
    const isOwn = enclosingSubprogram(variable) === fn.subprogram;
    if (
      text === null ||
      isReserved(text) ||
      isCompilers(variable) ||
      Number(variables.get(value)?.isOwn ?? -1) >= Number(isOwn)
    )
      continue;
    variables.set(value, {
      text,
      type: partAt === undefined ? typeOf(variable) : typeOf(memberAt(typeOf(variable), partAt) ?? null),
      isObject: isAddress,
      isOwn,
    });
  }
  for (const [value, text] of extentsIn(fn))
    if (!variables.has(value)) variables.set(value, { text, type: null, isOwn: false });
  // A local that is returned is built in the caller's place, and its description does not survive.
  const result = fn.args.find((arg) => arg.attributes.has("sret") && !variables.get(arg)?.isOwn);
  const local = result && returnedLocal(fn);
  if (result && local)
    variables.set(result, { text: local.stringField("name") ?? "", type: typeOf(local), isObject: true, isOwn: true });
  // Our JavaScript front end gives lines alone, and names its values after the variables.
  if (fn.subprogram === null && fn.instructions.some(({ debugLoc }) => debugLoc !== null))
    for (const value of [...fn.args, ...fn.instructions])
      if (value.name !== "") variables.set(value, { text: value.name, type: null, isOwn: true });
  return variables;
}

function constantText(value: Value): string | undefined {
  if (value.kind === "int") return value.type.bits === 1 ? String(value.value !== 0n) : String(value.value);
  if (value.kind !== "float") return undefined;
  const number = Number(value.value);
  if (!Number.isFinite(number)) return String(number).replace("Infinity", "INFINITY").replace("NaN", "NAN");
  const isSingle = String(value.type) === "float";
  const roundings = [6, 7, 8, 9].map((digits) => Number(number.toPrecision(digits)));
  const shortest = isSingle ? roundings.find((rounded) => Math.fround(rounded) === number) : number;
  return (Object.is(number, -0) ? "-0" : String(shortest)).replace(/^-?\d+$/, "$&.0") + (isSingle ? "f" : "");
}

/** A container of the standard library works out its size from two pointers. */
function asSize(expression: CText): CText {
  const container = /^\(+(.+)\.end\(\) - \1\)+ (\/|>>) \d+$/.exec(expression.text)?.[1];
  return container === undefined ? expression : atom(`${container}.size()`);
}

export class Vocabulary {
  readonly terms = new Terms();
  readonly parameters: readonly Polynomial[];
  private readonly variables: ReadonlyMap<Value, Variable>;
  private readonly names: SourceNames;
  private readonly guesses = new Map<Value, string>();
  private readonly guessed = new UniqueNames();

  constructor(readonly scop: Scop) {
    this.variables = variablesOf(scop.function);
    this.names = new SourceNames(scop.function);
    const named = [
      ...scop.arrays.filter(({ kind }) => kind !== "memory"),
      ...scop.statements.flatMap(({ loops }) => loops),
    ];
    for (const name of new Set(named.map((each) => each.name))) this.guessed.fresh(name);
    this.parameters = scop.preconditions.parameters.map((parameter) => this.symbolic(parameter));
  }

  variableName(value: Value): string | undefined {
    return this.variables.get(value)?.text;
  }

  /** Whether the source declares the variable or array of this name with an unsigned type. */
  isUnsigned(name: string): boolean {
    return [...this.variables.values()].some(({ text, type }) => text === name && holdsUnsigned(type));
  }

  arrayName(array: ScopArray): string {
    if (array.kind !== "memory") return array.name;
    const isFortran = languageOf(this.scop.function) === "Fortran";
    const whole = isFortran ? this.address(array.base).base : this.pointer(array.base);
    return (this.member(array.base, array.start)?.base ?? whole).text;
  }

  value(value: Value, depth = 0): CText {
    const literal = constantText(value);
    const variable = this.variables.get(value);
    if (literal !== undefined || variable?.isOwn) return atom(literal ?? variable?.text ?? "");
    if (isBatchSize(value)) return atom("batch");
    if (value.kind === "instruction" && depth < MAX_DEPTH) {
      if (isOpcode(value, "load")) return atom(this.pointer(value, depth).text);
      // Flang clamps each extent at zero.
      const isExtent =
        languageOf(this.scop.function) === "Fortran" && isOpcode(value, "call") && value.intrinsic === "smax";
      if (isExtent && constantText(value.args[1]) === "0") return this.value(value.args[0], depth + 1);
      const operands = isOpcode(value, "call") ? value.args : value.operands;
      if (!["phi", "invoke", "alloca"].includes(value.opcode) && (value.opcode !== "call" || value.intrinsic !== null))
        return asSize(
          operationText(
            value,
            operands.map((operand) => this.value(operand, depth + 1)),
          ),
        );
    }
    return atom(variable?.text ?? this.guessedName(value));
  }

  pointer(value: Value, depth = 0): Typed {
    const variable = this.variables.get(value);
    if (variable?.isOwn) return { ...variable, rowLengths: this.rowLengths(value) };
    if (isOpcode(value, "load") && depth < MAX_DEPTH) {
      const { base, offset } = this.address(value.pointer, depth + 1);
      if (base.type !== null || offset.length === 0 || asConstant(offset) === undefined)
        return this.loaded(base, offset, value);
      return variable ?? { text: this.guessedName(value), type: null };
    }
    if (value.kind !== "global") return variable ?? { text: bracketed(this.value(value, depth)), type: null };
    const described: MDNode | null = value.getMetadata("dbg")?.nodeField("var") ?? null;
    return { text: described?.stringField("name") ?? value.name, type: typeOf(described), isObject: true };
  }

  /** Rust's library calls many different things `self`. */
  private guessedName(value: Value): string {
    const name = this.names.of(value);
    if (name === undefined || !isWrittenBy(this.scop.function.module, "rustc")) return name ?? valueName(value);
    const unique = this.guesses.get(value) ?? this.guessed.fresh(name);
    this.guesses.set(value, unique);
    return unique;
  }

  /** A front end steps through a variable-length array by an index times the length of a row. */
  private rowLengths(array: Value): Polynomial[] {
    const steps = (from: Value): GetElementPtrInst[] =>
      from.instructionUsers.filter((user) => isOpcode(user, "getelementptr"));
    const isFixed = (factor: Value, depth = 0): boolean =>
      !this.scop.extent.contains(factor) ||
      (depth < MAX_DEPTH && factor.opcode !== "phi" && factor.operands.every((part) => isFixed(part, depth + 1)));
    const isLength = (factor: Value): boolean => factor.kind !== "int" && isFixed(factor);
    const lengths = preorder(steps(array), steps).flatMap(({ indices: [index], sourceType }) => {
      const length = index && isOpcode(index, "mul") ? [index.rhs, index.lhs].find(isLength) : undefined;
      const unit = this.scop.function.module.dataLayout.allocSize(sourceType);
      return length ? [scale(this.multipliedOut(length, 0), unit)] : [];
    });
    return lengths.sort((a, b) => Number(content(a) - content(b)));
  }

  private multipliedOut(value: Value, depth: number): Polynomial {
    if (value.kind === "int") return constant(value.value);
    const parts = (): Polynomial[] =>
      value.kind === "instruction" ? value.operands.map((part) => this.multipliedOut(part, depth + 1)) : [];
    const opcode = value.kind === "instruction" && depth < MAX_DEPTH ? value.opcode : "";
    if (opcode === "add" || opcode === "zext" || opcode === "sext") return add(...parts());
    if (opcode === "sub") return parts().reduce(subtract);
    return opcode === "mul" ? parts().reduce(multiply) : this.terms.atom(bracketed(this.value(value)));
  }

  private loaded(base: Typed, offset: Polynomial, load: Instruction): Typed {
    if (base.isObject && base.type === null && offset.length === 0) return { text: base.text, type: null };
    return this.at(base, offset, this.scop.function.module.dataLayout.allocSize(load.type));
  }

  /** The `size` bytes at `offset` from a pointer. */
  at(base: Typed, offset: Polynomial, size: number): Typed {
    const { terms, scop } = this;
    const language = languageOf(scop.function);
    const isDescriptor = base.isObject && hasDescriptor(base.type);
    if (language !== "Fortran" || tagOf(base.type) !== "array_type" || isDescriptor)
      return dereference(terms, base, offset, size, language);
    const spellings = (variable: MDNode): Polynomial[] =>
      debugDescriptions(scop.function).flatMap(({ value, variable: own }) => {
        if (own !== variable || value.kind === "poison") return [];
        // The model may have assumed that an extent is not below zero, and multiplied it out.
        const bare = isOpcode(value, "call") && value.intrinsic === "smax" ? value.args[0] : value;
        return [terms.atom(bracketed(this.value(value))), this.multipliedOut(bare, 0)];
      });
    const [element, rest] = fortranElement(terms, base, offset, spellings);
    return dereference(terms, { ...element, isObject: true }, rest, size, language);
  }

  /** A pointer as one that the source has a name for, and bytes from there. */
  address(value: Value, depth = 0): { base: Typed; offset: Polynomial } {
    let [at, offset] = [value, ZERO];
    for (; isOpcode(at, "getelementptr") && !this.variables.get(at)?.isOwn; at = at.pointer) {
      // A section starts at an offset that holds its subscripts.
      const index = (operand: Value): Polynomial =>
        languageOf(this.scop.function) === "Fortran"
          ? this.multipliedOut(operand, depth + 1)
          : this.terms.atom(bracketed(this.value(operand, depth + 1)));
      offset = add(offset, this.bytesMoved(at, index));
    }
    const member = this.member(at);
    return member ? { ...member, offset: add(offset, member.offset) } : { base: this.pointer(at, depth), offset };
  }

  /** The same for a constant pointer into a `COMMON` block, from the member that lies `ahead` bytes after it. */
  member(pointer: Value, ahead = 0): { base: Typed; offset: Polynomial } | undefined {
    const { function: fn } = this.scop;
    const { base, offset } = constantOffset(pointer, fn.module.dataLayout);
    const found = base.kind === "global" ? commonMember(base, offset + ahead, fn) : undefined;
    return found && { base: found[0], offset: constant(offset - found[1]) };
  }

  /** What a `getelementptr` adds to its pointer, given the values of its variable indices. */
  bytesMoved(gep: GetElementPtrInst, indexOf: (operand: Value) => Polynomial): Polynomial {
    const moved = this.scop.function.module.dataLayout.gepOffset(gep.sourceType, gep.indices);
    const parts = moved?.terms.map((term) => scale(indexOf(term.index), term.scale)) ?? [];
    return add(constant(moved?.constant ?? 0), ...parts);
  }

  /** A polynomial over the symbols of the preconditions. `counters` gives the values of loop counters. */
  symbolic(polynomial: Polynomial, counters?: ReadonlyMap<number, Polynomial>): Polynomial {
    return substitute(polynomial, (id) => {
      const text = bracketed(this.symbol(id));
      return counters?.get(id) ?? (text === "0" ? ZERO : this.terms.atom(text));
    });
  }

  /** Constraints over the symbols of the preconditions. */
  conditions(conjunction: Conjunction): string {
    const side = (terms: Polynomial): Polynomial => terms.filter(({ coefficient }) => coefficient > 0n);
    const texts = conjunction.map((constraint) => {
      const whole = this.symbolic(constraint);
      const reduced = shrink(whole, content(whole) || 1n);
      const isStrict = constantTerm(reduced) === -1n && side(negate(reduced)).length > 1;
      const gap = isStrict ? add(reduced, constant(1)) : reduced;
      const [more, less] = [gap, negate(gap)].map(side);
      const [left, right] = [more, less].map((terms) => this.terms.print(terms));
      const orEqual = isStrict ? "" : "=";
      return asConstant(more) === undefined ? `${left} >${orEqual} ${right}` : `${right} <${orEqual} ${left}`;
    });
    return texts.join(" && ") || "true";
  }

  private symbol(id: number): CText {
    const { symbols } = this.scop.preconditions;
    const definition = symbols.definition(id);
    const text = (part: Polynomial): string => this.terms.print(this.symbolic(part));
    if ("value" in definition) return this.value(definition.value);
    if ("operands" in definition)
      return atom(definition.operands.map(text).reduce((left, right) => `${definition.kind}(${left}, ${right})`));
    if ("dividend" in definition) {
      const [dividend, divisor] = [definition.dividend, definition.divisor].map((part) => arithmetic(text(part)));
      return asSize(infix(dividend, definition.kind === "quotient" ? "/" : "%", divisor));
    }
    if (definition.kind === "distance") {
      const [from, to] = [definition.from, definition.to].map((end) => this.pointer(end).text);
      return from === to ? atom("0") : infix(atom(to), "-", atom(from));
    }
    if (definition.kind === "inspected")
      return atom(`${definition.greatest ? "greatest" : "least"}(${this.symbol(definition.of).text})`);
    if (definition.kind !== "cases") return atom(definition.kind === "counter" ? definition.name : "?");
    const arms = definition.cases.map(({ when, value }, at, all) =>
      at + 1 < all.length ? `${this.conditions(when)} ? ${text(value)}` : text(value),
    );
    return atom(`(${arms.join(" : ")})`);
  }
}
