/**
 * The check of an order against dependent pairs, by integer emptiness alone. The library's trees and the optimiser's
 * plans each say what their levels demand, and both are checked here.
 */
import type { Polyhedron } from "../../presburger/polyhedron.ts";
import { complementRow, constantRow, negateRow, type Row } from "../../presburger/row.ts";

/** That `row >= 0` for each pair, and what to call it if not. */
export interface Demand<Fault> {
  readonly row: Row;
  readonly fault: Fault;
}

/** One level of a schedule, as a pair of instances meets it. */
export interface Stage<Fault> {
  readonly demands: readonly Demand<Fault>[];
  /** Only the pairs for which all of these are zero go on: the level has put the others in order. */
  readonly ties: readonly Row[];
}

export interface Breach<Fault> {
  readonly fault: Fault;
  /** Not empty. */
  readonly pairs: Polyhedron;
}

export function demandZero<Fault>(row: Row, fault: Fault): Demand<Fault>[] {
  return [row, negateRow(row)].map((signed) => ({ row: signed, fault }));
}

/** A stage that no pair may reach. */
export function deadEnd<Fault>(dimension: number, fault: Fault): Stage<Fault> {
  return { demands: [{ row: constantRow(dimension, -1), fault }], ties: [] };
}

/** Follows dependent pairs down the levels, to the first demand that some of them fail. */
export function findBreach<Fault>(dependent: Polyhedron, stages: Iterable<Stage<Fault>>): Breach<Fault> | undefined {
  let pairs = dependent;
  for (const { demands, ties } of stages) {
    if (pairs.isEmpty()) return undefined;
    const failed = demands.find(({ row }) => !pairs.implies(row));
    if (failed !== undefined) return { fault: failed.fault, pairs: pairs.addInequality(complementRow(failed.row)) };
    pairs = pairs.add(ties, []);
  }
  return undefined;
}
