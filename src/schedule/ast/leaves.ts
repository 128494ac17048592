/** The end of the tree: scans what the schedule has left open, and guards each call with what no loop enforces. */
import { spend } from "../../support/budget.ts";
import type { Code, Condition } from "./code.ts";
import { type Context, commonRows, type Rows } from "./constraints.ts";
import { Form, HIDDEN } from "./form.ts";
import { byStatement, type ScanPiece } from "./piece.ts";
import { scanDimension } from "./scan.ts";

/** So that a budget also limits the size of the AST. */
const STEPS_PER_CALL = 100;

function scanValues(
  pieces: readonly ScanPiece[],
  context: Context,
  value: (piece: ScanPiece) => Form,
  beneath: typeof leafCode,
): Code[] {
  return scanDimension(
    pieces.map((piece) => ({ ...piece, time: [...piece.time, value(piece)] })),
    context,
    { depth: pieces[0].time.length, member: undefined, loopType: undefined, mayPrecede: () => true, beneath },
  );
}

/** The test for being in one of the pieces. Undefined when that cannot be. */
function guardOf(pieces: readonly ScanPiece[], context: Context): Condition | undefined {
  const untested = (rows: Rows): Rows => rows.filter((row) => !context.plainlyImplies(row));
  const possible = pieces
    .map(({ rows }) => untested(rows))
    .filter((rows) => rows.length === 0 || !context.excludes(rows));
  if (possible.length === 0) return undefined;
  const rows = context.gist(commonRows(possible));
  const cases = possible.length === 1 ? [] : possible.map((own) => context.with(rows).gist(own));
  return { rows, cases: cases.some((own) => own.length === 0) ? [] : cases };
}

/** For pieces whose counters have no hidden variables, and agree. */
function callCode(pieces: readonly ScanPiece[], context: Context, counters: readonly Form[]): Code[] {
  spend(STEPS_PER_CALL);
  const guard = guardOf(pieces, context);
  return guard ? [{ guard, action: { kind: "call", statement: pieces[0].statement.name ?? "", counters } }] : [];
}

/** An expansion can leave hidden variables that the counters determine, but not plainly. Their loops find them. */
function leftoverCode(piece: ScanPiece, context: Context): Code[] {
  const hidden = piece.rows.find((row) => row.level === HIDDEN)?.terms[0].variable;
  if (hidden === undefined) return callCode([piece], context, piece.counters);
  return scanValues(
    [piece],
    context,
    () => Form.of(hidden),
    (parts, inside) => parts.flatMap((part) => leftoverCode(part, inside)),
  );
}

function statementCode(pieces: readonly ScanPiece[], context: Context, scanned: number): Code[] {
  const [first] = pieces;
  if (pieces.length === 1 && first.counters.every(({ level }) => level !== HIDDEN)) return leftoverCode(first, context);
  if (scanned < first.counters.length) {
    return scanValues(
      pieces,
      context,
      ({ counters }) => counters[scanned],
      (parts, inside) => statementCode(parts, inside, scanned + 1),
    );
  }
  if (pieces.some(({ rows }) => rows.some(({ level }) => level === HIDDEN))) {
    return pieces.flatMap((piece) => leftoverCode(piece, context));
  }
  return callCode(pieces, context, first.time.slice(first.time.length - scanned));
}

export function leafCode(pieces: readonly ScanPiece[], context: Context): Code[] {
  return [...byStatement(pieces).values()].flatMap((own) => statementCode(own, context, 0));
}
