/** A SCoP as text: its domains, what each statement computes, and what is tested on entry. */
import { isCompare, isConstant, type Value, valueName } from "../ir/index.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import type { Row } from "../presburger/row.ts";
import type { Conjunction } from "./algebra/symbols.ts";
import { magnitude, negate } from "./algebra/terms.ts";
import type { ByteRange } from "./memory/separations.ts";
import type { Access, Operation, Scop, ScopArray, Statement } from "./model.ts";
import { SourceNames } from "./names.ts";
import { fromRow, type Polynomial } from "./polynomial.ts";

type Namer = (variable: number) => string;

function polynomialText(polynomial: Polynomial, name: Namer): string {
  const ordered = polynomial.toSorted(
    (a, b) => Number(b.coefficient > 0n) - Number(a.coefficient > 0n) || b.variables.length - a.variables.length,
  );
  const terms = ordered.map(({ coefficient, variables }, at) => {
    const factors = [
      ...(magnitude(coefficient) === 1n && variables.length > 0 ? [] : [magnitude(coefficient)]),
      ...variables.map(name),
    ];
    return (coefficient < 0n ? (at === 0 ? "-" : " - ") : at === 0 ? "" : " + ") + factors.join("*");
  });
  return terms.join("") || "0";
}

function constraintText(constraint: Polynomial, relation: string, name: Namer): string {
  const sides = [constraint, negate(constraint)].map((side) =>
    polynomialText(
      side.filter(({ coefficient }) => coefficient > 0n),
      name,
    ),
  );
  return `${sides[0]} ${relation} ${sides[1]}`;
}

function polyhedronText({ equalities, inequalities }: Polyhedron, name: Namer): string {
  const text =
    (relation: string) =>
    (row: Row): string =>
      constraintText(fromRow(row), relation, name);
  return [...equalities.map(text("=")), ...inequalities.map(text(">="))].join(" and ") || "always";
}

function arrayText(array: ScopArray): string {
  if (array.kind === "memory") return `${array.name} (${array.isWritten ? "written" : "read"})`;
  return `${array.name} (private ${array.type}${array.extents.map((extent) => `[${extent}]`).join("")}, depth ${array.depth}${array.isResult ? ", result" : ""})`;
}

class Printer {
  private readonly names: SourceNames;

  constructor(private readonly scop: Scop) {
    this.names = new SourceNames(scop.function);
  }

  lines(): string[] {
    const { parameters, context, arrays, statements, preconditions } = this.scop;
    return [
      `parameters: ${parameters.map(({ name }) => name).join(", ")}`,
      `context: ${polyhedronText(context, (at) => parameters[at].name)}`,
      `arrays: ${arrays.map(arrayText).join(", ")}`,
      ...statements.flatMap((statement) => this.statement(statement)),
      ...preconditions.hoists.map(
        ({ instruction, when }) =>
          `compute ${this.value(instruction)} if ${when.map((piece) => this.conjunction(piece)).join(" or ")}`,
      ),
      ...preconditions.assumptions.map(
        ({ kind, when, holds }) =>
          `assume (${kind}) ${this.conjunction([holds])}${when.length > 0 ? ` if ${this.conjunction(when)}` : ""}`,
      ),
      ...preconditions.separations.map(
        ({ written, other, mayCoincide }) =>
          `assume (apart${mayCoincide ? " or the same" : ""}) ${this.span(written)} and ${this.span(other)}`,
      ),
    ];
  }

  private value(value: Value): string {
    if (value.kind === "float" || value.kind === "int") return String(value.value);
    return (isConstant(value) ? undefined : this.names.of(value)) ?? valueName(value);
  }

  private readonly symbol = (id: number): string => {
    const definition = this.scop.preconditions.symbols.definition(id);
    const text = (part: Polynomial): string => polynomialText(part, this.symbol);
    if ("value" in definition) return this.value(definition.value);
    if ("operands" in definition) return `${definition.kind}(${definition.operands.map(text).join(", ")})`;
    if ("dividend" in definition)
      return `${definition.kind}(${text(definition.dividend)}, ${text(definition.divisor)})`;
    if (definition.kind === "distance") return `(${this.value(definition.to)} - ${this.value(definition.from)})`;
    if (definition.kind === "inspected")
      return `${definition.greatest ? "greatest" : "least"}(${this.symbol(definition.of)})`;
    return definition.kind === "cases"
      ? `(${definition.cases.map(({ when, value }) => `${text(value)} if ${this.conjunction(when)}`).join("; ")})`
      : definition.kind;
  };

  private conjunction(conjunction: Conjunction): string {
    return conjunction.map((constraint) => constraintText(constraint, ">=", this.symbol)).join(" and ") || "always";
  }

  private span({ base, low, high, rows }: ByteRange): string {
    const text = (part: Polynomial): string => polynomialText(part, this.symbol);
    return `${rows === undefined ? "" : `${rows.map(({ count }) => text(count)).join(" by ")} rows of `}${this.value(base)}[${text(low)} .. ${text(high)})`;
  }

  private statement({ name, loops, domain, operations }: Statement): string[] {
    const variables = [...this.scop.parameters, ...loops];
    const variable: Namer = (at) => variables[at].name;
    const texts = new Map<Operation, string>();
    const text = (operation: Operation): string => texts.get(operation) ?? "";
    const access = ({ array, subscripts, offset, pointer }: Access): string => {
      if (subscripts.length > 0 || array.kind === "private")
        return array.name + subscripts.map((row) => `[${row ? polynomialText(fromRow(row), variable) : "?"}]`).join("");
      return `*(${pointer ? text(pointer) : array.name} + ${polynomialText(offset, variable)})`;
    };
    const lines = [`${name}(${loops.map((loop) => loop.name).join(", ")}): ${polyhedronText(domain, variable)}`];
    for (const operation of operations) {
      const guard = "guard" in operation && operation.guard ? ` if ${text(operation.guard)}` : "";
      const own = operationText(operation, text, access, variable, (value) => this.value(value)) + guard;
      const isNamed = operation.kind !== "invariant" && operation.kind !== "index" && operation.kind !== "store";
      texts.set(operation, isNamed ? `%${lines.length - 1}` : own);
      if (isNamed || operation.kind === "store") lines.push(`  ${isNamed ? `${text(operation)} = ` : ""}${own}`);
    }
    return lines;
  }
}

function operationText(
  operation: Operation,
  text: (operand: Operation) => string,
  access: (own: Access) => string,
  variable: Namer,
  value: (own: Value) => string,
): string {
  switch (operation.kind) {
    case "invariant":
      return value(operation.value);
    case "index":
      return polynomialText(operation.polynomial, variable);
    case "load":
      return access(operation.access);
    case "store":
      return `${access(operation.access)} = ${text(operation.value)}`;
    case "select":
      return `${text(operation.condition)} ? ${text(operation.whenTrue)} : ${text(operation.whenFalse)}`;
    case "compute": {
      const { instruction, operands } = operation;
      const head =
        instruction.opcode === "call"
          ? (instruction.intrinsic ?? instruction.calledFunction?.name)
          : isCompare(instruction)
            ? instruction.predicate
            : instruction.opcode;
      return `${head}(${operands.map(text).join(", ")})`;
    }
  }
}

/** Subscripts are shown for what is written, and offsets in bytes for what is only read. */
export function printScop(scop: Scop): string {
  return `${new Printer(scop).lines().join("\n")}\n`;
}
