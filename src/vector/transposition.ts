/** Between a few neighbouring elements at an address for each lane, and a vector for each of those elements. */

import { type IRBuilder, type Type, type Value, vectorType } from "../ir/index.ts";
import { sequence } from "../presburger/row.ts";

/** Transposes each square that the vectors form in one chunk of their lanes, by rounds of interleaving. */
function transposeChunks(builder: IRBuilder, vectors: readonly Value[], width: number): Value[] {
  const side = vectors.length;
  const interleave = (a: Value, b: Value, half: number): Value =>
    builder.shuffleVector(
      a,
      b,
      sequence(0, width).map(
        (lane) => (lane & 1) * width + lane - (lane % side) + (half * side) / 2 + ((lane % side) >> 1),
      ),
    );
  let rows = [...vectors];
  for (let round = 1; round < side; round *= 2) {
    const before = rows;
    rows = sequence(0, side).map((at) => interleave(before[at >> 1], before[(at >> 1) + side / 2], at & 1));
  }
  return rows;
}

/** The number of parts is a power of two, and `length` is that of the result. */
export function concatenate(builder: IRBuilder, parts: readonly Value[], length: number): Value {
  if (parts.length === 1) return parts[0];
  const [low, high] = [parts.slice(0, parts.length / 2), parts.slice(parts.length / 2)].map((half) =>
    concatenate(builder, half, length / 2),
  );
  return builder.shuffleVector(low, high, sequence(0, length));
}

/** The shuffles for each vector. Half of those that join the chunks go with their loads. */
export function transposingShuffles(chunks: number, registers: number, side: number): number {
  return (chunks - registers) / 2 + registers * Math.log2(side);
}

/** `side` is a power of two, as the number of addresses is, and no greater. */
export function loadColumns(
  builder: IRBuilder,
  addresses: readonly Value[],
  type: Type,
  side: number,
  align: number,
): Value[] {
  const width = addresses.length;
  const chunks = addresses.map((address) => builder.load(vectorType(side, type), address, { align }));
  const rows = sequence(0, side).map((row) =>
    concatenate(
      builder,
      chunks.filter((_, lane) => lane % side === row),
      width,
    ),
  );
  return transposeChunks(builder, rows, width);
}

export function storeColumns(
  builder: IRBuilder,
  addresses: readonly Value[],
  columns: readonly Value[],
  align: number,
): void {
  const side = columns.length;
  const rows = transposeChunks(builder, columns, addresses.length);
  for (const [lane, address] of addresses.entries()) {
    const chunk = builder.shuffleVector(rows[lane % side], null, sequence(lane - (lane % side), side));
    builder.store(chunk, address, { align });
  }
}
