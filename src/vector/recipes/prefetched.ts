/**
 * A window of jammed rows that moves down an array, as in a vertical filter. One load then visits many rows, a few
 * of which no tile has touched, and the hardware sees no stream in that. So the leading row asks for what lies ahead.
 */
import { asConstant, stride, subtract } from "../../scop/polynomial.ts";
import { isBuffer, type Location, moved } from "../locations.ts";
import type { Use } from "../uses.ts";

/** About what memory delivers while one request is under way. */
export const PREFETCH_BYTES = 512;

/** `counter` is the loop's variable in polynomials, and `uses` are those of its one straight line that are not promoted. */
export function findLeadingRows(counter: number, uses: readonly Use[]): Location[] {
  const crossesRows = ({ owner, access, width, offset }: Location): boolean =>
    !isBuffer(owner) &&
    !access.pointer &&
    width > 1 &&
    !(Math.abs(Number(asConstant(stride(offset, counter)))) < PREFETCH_BYTES);
  const rows = uses.flatMap(({ location, isStore }) => (!isStore && crossesRows(location) ? location : []));
  const follows = (next: Location, now: Location): boolean =>
    next.access === now.access && subtract(moved(next.offset, counter, 1), now.offset).length === 0;
  return rows.filter((row) => rows.some((other) => follows(other, row)) && !rows.some((other) => follows(row, other)));
}
