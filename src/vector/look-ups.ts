/**
 * Reads whose addresses come from data, and so have no range that the run-time check could test. Each is tested as it
 * happens against the bytes that the SCoP may write. Lanes that are off read nothing of the program's.
 */

import { isIdentifiedObject, underlyingObject } from "../analysis/index.ts";
import {
  constBool,
  constInt,
  constNumber,
  constZero,
  type IntType,
  i8,
  i32,
  i64,
  type Type,
  type Value,
  vectorType,
} from "../ir/index.ts";
import { minus, plus } from "../lower/expressions.ts";
import { overallSpan } from "../lower/spans.ts";
import { variableRow } from "../presburger/row.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import type { Access, MemoryArray, Operation, Statement } from "../scop/model.ts";
import { type Polynomial, stride, substitute, ZERO } from "../scop/polynomial.ts";
import type { Marking } from "./divergence.ts";
import type { Emitter } from "./emitter.ts";
import { hasGathers, IndexedGather } from "./recipes/indexed.ts";
import { gatherRuns } from "./recipes/runs.ts";

/** Addresses, as `i64`, from `start` up to `end`. */
interface AddressRange {
  readonly start: Value;
  readonly end: Value;
}

/** Offsets within this fit the 32 bits of a gather instruction's lanes. */
const REACH = 2 ** 31 - 1;

/** The object that a look-up's base points into, where that is plain. */
function objectOf(base: Operation): Value | undefined {
  let pointer = base;
  while (pointer.kind === "compute" && pointer.instruction.opcode === "getelementptr") [pointer] = pointer.operands;
  return pointer.kind === "invariant" ? underlyingObject(pointer.value) : undefined;
}

const MAX_BOUND_DEPTH = 6;

/** The most that an integer can be, read as unsigned, whatever the data. */
function mostOf(operation: Operation, depth = 0): number {
  if (operation.kind === "invariant" && operation.value.kind === "int") return Number(operation.value.unsigned);
  const any =
    operation.kind !== "store" && operation.type.kind === "int"
      ? 2 ** operation.type.bits - 1
      : Number.POSITIVE_INFINITY;
  if (operation.kind !== "compute" || depth === MAX_BOUND_DEPTH) return any;
  const [a, b] = operation.operands.map((operand) => mostOf(operand, depth + 1));
  const bounds: Partial<Record<string, number>> = {
    zext: a,
    trunc: a,
    and: Math.min(a, b),
    add: a + b,
    mul: a * b,
    shl: a * 2 ** b,
  };
  return Math.min(any, bounds[operation.instruction.opcode] ?? any);
}

/** The most bytes that a look-up's base can lie from the start of an object. */
function reachOf(base: Operation): number {
  if (base.kind === "invariant") return isIdentifiedObject(base.value) ? 0 : Number.POSITIVE_INFINITY;
  const isStep =
    base.kind === "compute" && base.instruction.opcode === "getelementptr" && base.instruction.sourceType === i8;
  return isStep ? reachOf(base.operands[0]) + mostOf(base.operands[1]) : Number.POSITIVE_INFINITY;
}

export class LookUps {
  constructor(
    private readonly emitter: Emitter,
    private readonly giveUpIf: (condition: Value) => void,
  ) {}

  /** The least or greatest offset of a store, over the box around its domain. */
  private extreme(kind: "min" | "max", { domain, loops }: Statement, { offset }: Access): Value {
    const { builder, indices, locator, scop } = this.emitter;
    const { parameters } = scop;
    const fixed = (polynomial: Polynomial): Value =>
      indices.polynomial(
        substitute(polynomial, (at) =>
          at < parameters.length ? locator.atoms.polynomialOf(nameExpr(parameters[at].name)) : ZERO,
        ),
        i64,
      );
    return loops.reduce((sum: Value, _, c) => {
      const step = stride(offset, parameters.length + c);
      if (step.length === 0) return sum;
      const { first, count } = overallSpan(scop, [
        { domain, row: variableRow(domain.dimension, parameters.length + c) },
      ]);
      const at = (counter: AstExpr): Value => builder.mul(fixed(step), indices.value(counter));
      return builder.add(sum, indices.extremum(kind, at(first), at(minus(plus(first, count), 1))));
    }, fixed(offset));
  }

  /** A range for each array that is written and that may hold the table, computed once before all the loops. */
  private written(object: Value | undefined): AddressRange[] {
    const { builder, indices, scop, surroundings } = this.emitter;
    const arrays = scop.arrays.filter((array): array is MemoryArray => array.kind === "memory");
    const isApart = (other: Value): boolean =>
      object !== undefined && object !== other && isIdentifiedObject(object) && isIdentifiedObject(other);
    return arrays
      .filter(({ base }) => !isApart(underlyingObject(base)))
      .flatMap((array) => {
        const stores = scop.statements.flatMap((statement) =>
          statement.operations.flatMap((step) =>
            step.kind === "store" && step.access.array === array ? [{ statement, ...step }] : [],
          ),
        );
        const bound = (kind: "min" | "max"): Value =>
          indices.remember(`${kind} of ${array.name}`, 0, () => {
            const offsets = stores.map(({ statement, access }) => {
              const size = constInt(i64, kind === "max" ? this.emitter.sizeOf(access.type) : 0);
              return builder.add(this.extreme(kind, statement, access), size);
            });
            const base = builder.ptrtoint(surroundings.invariant(array.base), i64);
            return builder.add(
              base,
              offsets.reduce((a, b) => indices.extremum(kind, a, b)),
            );
          });
        return stores.length === 0 ? [] : [{ start: bound("min"), end: bound("max") }];
      });
  }

  /** Whether `size` bytes at an address, or at each of a vector of them, meet a written range. */
  private isWritten(address: Value, size: number, written: readonly AddressRange[]): Value | undefined {
    const { builder } = this.emitter;
    const type = this.emitter.indexType(address);
    const spread = (value: Value): Value => {
      const cut = builder.zextOrTrunc(value, type);
      return address.type.kind === "vector" ? builder.splat(address.type.length, cut) : cut;
    };
    const tests = written.map(({ start, end }) => {
      const first = builder.sub(start, constInt(i64, size - 1));
      const [from, length] = [spread(first), spread(builder.sub(end, first))];
      return builder.icmp("ult", builder.sub(builder.ptrtoint(address, from.type), from), length);
    });
    return tests.length === 0 ? undefined : tests.reduce((a, b) => builder.or(a, b));
  }

  /** The least and greatest index, as `i32`, of the stretch around `table` that is not written and that a gather reaches. */
  private window(table: Value, step: number, size: number, depth: number, written: readonly AddressRange[]): Value[] {
    const { builder, indices } = this.emitter;
    const limit = (kind: "min" | "max"): Value => {
      const origin = builder.ptrtoint(table, i64);
      const bytes = written.reduce(
        (nearest: Value, { start, end }) => {
          const after = builder.sub(end, origin);
          const isBelow = builder.icmp("sle", after, constZero(i64));
          if (kind === "min") return builder.select(isBelow, indices.extremum("max", nearest, after), nearest);
          const before = builder.sub(builder.sub(start, origin), constInt(i64, size));
          return builder.select(isBelow, nearest, indices.extremum("min", nearest, before));
        },
        constInt(i64, kind === "min" ? -REACH : REACH),
      );
      // Division rounds towards zero, which is the safe way unless the table itself is written.
      const index = builder.trunc(builder.sdiv(bytes, constInt(i64, step)), i32);
      return kind === "min"
        ? index
        : builder.select(builder.icmp("slt", bytes, constZero(i64)), constInt(i32, -REACH - 1), index);
    };
    return (["min", "max"] as const).map((kind) =>
      indices.remember(`${kind} index ${indices.identify(table)} ${step} ${size}`, depth, () => limit(kind)),
    );
  }

  private test(isUnsafe: Value | undefined, mask: Value | undefined): void {
    const { builder, indices } = this.emitter;
    if (isUnsafe === undefined) return;
    this.giveUpIf(indices.anyLane(mask ? builder.select(mask, isUnsafe, constZero(mask.type)) : isUnsafe));
  }

  private gather(type: Type, addresses: Value, width: number, mask: Value | undefined): Value {
    const { emitter } = this;
    const { builder } = emitter;
    const lanes = vectorType(width, type);
    if (hasGathers(emitter.machine, emitter.sizeOf(type)))
      return builder.maskedLoad(lanes, addresses, 1, mask ?? builder.splat(width, constBool(true)), constZero(lanes));
    const safe = mask ? builder.select(mask, addresses, builder.splat(width, emitter.spillSlot(i64, 0))) : addresses;
    return emitter.indices.gather(width, (lane) =>
      builder.load(type, builder.extractElement(safe, lane), { align: 1 }),
    );
  }

  read({ operation, operands, width = 1, mask }: Marking): Value {
    const { emitter } = this;
    const { builder, indices } = emitter;
    const [base, index] = operands;
    const [step, offset] = operands.slice(2).map((constant) => (constant.kind === "int" ? constant.number : 0));
    const { type } = operation;
    const [size, wide] = [emitter.sizeOf(type), emitter.indexType(base)];
    const shaped = (scalar: IntType): Type => (index.type.kind === "vector" ? vectorType(width, scalar) : scalar);
    const scaled = (scalar: IntType): Value =>
      builder.mul(builder.sextOrTrunc(index, shaped(scalar)), constNumber(shaped(scalar), step));
    const object = objectOf(operation.operands[0]);
    const written = this.written(object);
    const depth = operation.operands[0].kind === "invariant" ? 0 : Number.POSITIVE_INFINITY;
    const table = indices.remember(`${indices.identify(base)} + ${offset}`, depth, () =>
      builder.gep(i8, base, [constInt(wide, offset)]),
    );
    if (base.type.kind !== "vector" && index.type.kind !== "vector") {
      const [address, isWanted] = [builder.gep(i8, table, [scaled(wide)]), mask && indices.anyLane(mask)];
      this.test(this.isWritten(address, size, written), isWanted);
      return emitter.guarded(isWanted, type, () => builder.load(type, address, { align: 1 }));
    }
    const lanes = mask && mask.type.kind !== "vector" ? builder.splat(width, mask) : mask;
    // In our sandbox, lanes that are off can read the table too: from where they are if that is near, or else at its start.
    const start =
      written.length === 0 && step > 0 && offset >= 0
        ? reachOf(operation.operands[0]) + offset + size
        : Number.POSITIVE_INFINITY;
    if (start <= emitter.machine.slackBytes) {
      const isNear = start + mostOf(operation.operands[1]) * step <= emitter.machine.slackBytes;
      const spread = index.type.kind === "vector" ? index : builder.splat(width, index);
      const safe = lanes && !isNear ? builder.select(lanes, spread, constZero(spread.type)) : spread;
      const bytes = builder.mul(
        builder.sextOrTrunc(safe, vectorType(width, wide)),
        constNumber(vectorType(width, wide), step),
      );
      return this.gather(type, builder.gep(i8, table, [bytes]), width, undefined);
    }
    if (base.type.kind === "vector" || index.type !== vectorType(width, i32) || step <= 0 || wide.bits < 64) {
      const addresses = builder.gep(i8, table, [scaled(wide)]);
      this.test(this.isWritten(addresses, size, written), lanes);
      const laneByLane = (): Value => this.gather(type, addresses, width, lanes);
      return gatherRuns(emitter, {
        type,
        align: 1,
        places: addresses,
        step: size,
        mask: lanes,
        addressOf: (at) => at,
        laneByLane,
      });
    }
    const limits = this.window(table, step, size, depth, written);
    const indexed = new IndexedGather(emitter, type, table, index, step, width, lanes);
    const [least, most] = indexed.ends ? limits : limits.map((limit) => builder.splat(width, limit));
    const [low, high] = indexed.ends ?? [index, index];
    const isOutside = builder.or(builder.icmp("slt", low, least), builder.icmp("sgt", high, most));
    this.test(isOutside, indexed.ends ? undefined : lanes);
    const laneByLane = (): Value => indexed.load();
    if (step !== size) return laneByLane();
    const addressOf = (at: Value): Value =>
      builder.gep(i8, table, [builder.mul(builder.sext(at, wide), constInt(wide, step))]);
    return gatherRuns(emitter, { type, align: 1, places: index, step: 1, mask: lanes, addressOf, laneByLane });
  }
}
