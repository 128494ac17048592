/**
 * Finds the stride of a loop from the congruences of its pieces. Pieces on the same stride but different residues share
 * one strided loop, and run in turn inside it (Grosser, Verdoolaege and Cohen, "Polyhedral AST generation is more than
 * scanning polyhedra", 2015).
 */
import { exactDiv, floorDiv, gcd, type Int, mod, mul, neg, sub } from "../../presburger/int.ts";
import type { Stride } from "./code.ts";
import { RowSet } from "./constraints.ts";
import { Form, floorOf, residueOf, type Variable } from "./form.ts";
import { type ScanPiece, substitute } from "./piece.ts";

/** `x` with `a x = 1` modulo `modulus`, for coprime arguments. */
function inverse(a: Int, modulus: Int): Int {
  let [previous, current]: Int[] = [modulus, mod(a, modulus)];
  let [x, y]: Int[] = [0, 1];
  while (current !== 0) {
    const quotient = floorDiv(previous, current);
    [previous, current] = [current, sub(previous, mul(quotient, current))];
    [x, y] = [y, sub(x, mul(quotient, y))];
  }
  return x;
}

/** From `a * loop + divisions + outer = 0`. The step is 0 when that leaves the loop a single value. */
function strideOfEquality(row: Form, loop: Variable): Stride | undefined {
  const coefficient = row.coefficientOf(loop);
  if (coefficient === 0) return undefined;
  const divisions = row.terms.filter(({ variable }) => variable.level === loop.level && variable.division);
  const modulus = new Form(divisions, 0).content();
  const outer = new Form(row.terms.slice(divisions.length + 1), row.constant);
  if (modulus === 0) return coefficient > 0 ? { step: 0, offset: floorOf(outer.negated(), coefficient) } : undefined;
  const common = gcd(coefficient, modulus);
  const step = exactDiv(modulus, common);
  if (step === 1) return undefined;
  return { step, offset: floorOf(outer, common).times(neg(inverse(exactDiv(coefficient, common), step))) };
}

function strideOf(piece: ScanPiece, loop: Variable): Stride | undefined {
  const set = new RowSet(piece.rows.filter((row) => row.level === loop.level));
  const strides = set.rows.flatMap((row) => (set.slack(row) === 0 && strideOfEquality(row, loop)) || []);
  return strides.find(({ step }) => step === 0) ?? strides[0];
}

/**
 * A stride that all the pieces follow, and the pieces with `loop` counting its steps. Each step falls on a value of
 * `first`; the constant of another piece's `time` shows how far past the step it is.
 */
export function extractStride(
  pieces: readonly ScanPiece[],
  loop: Variable,
  first: ScanPiece,
): { stride: Stride; pieces: ScanPiece[] } | undefined {
  const dividesLoop = (row: Form): boolean => row.level === loop.level && row.terms[0].variable.division !== undefined;
  if (!pieces.some(({ rows }) => rows.some(dividesLoop))) return undefined;
  const strides = pieces.flatMap((piece) => strideOf(piece, loop) ?? []);
  const base = strides.find(({ step }) => step !== 0);
  if (base === undefined || strides.length < pieces.length) return undefined;
  const gaps = strides.map(({ offset }) => offset.plus(base.offset, -1));
  const step = strides.reduce((common, own, i) => gcd(common, gcd(own.step, gaps[i].content())), base.step);
  if (step === 1) return undefined;
  const origin = strides[pieces.indexOf(first)].offset.constant;
  const offset = residueOf(new Form(base.offset.terms, origin), step);
  const start = offset.plus(Form.of(loop, step));
  const delay = (i: number): Int => mod(sub(strides[i].offset.constant, origin), step);
  return {
    stride: { step, offset },
    pieces: pieces.flatMap((piece, i) => substitute([piece], loop, start.shifted(delay(i)))),
  };
}
