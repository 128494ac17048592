/** The places in an extent that read or write memory, each with its address as a polynomial. */
import { type CallInst, type Instruction, i8, intType, type Type, type Value } from "../../ir/index.ts";
import { whereNonNegative } from "../algebra/cases.ts";
import { intersect } from "../algebra/sets.ts";
import type { Conjunction, Union } from "../algebra/symbols.ts";
import { complement, content, shrink } from "../algebra/terms.ts";
import { isBlockOperation } from "../flow/screen.ts";
import { add, type Polynomial, scale, subtract, variable } from "../polynomial.ts";
import { Rejection } from "../reasons.ts";
import type { Context } from "../values/context.ts";
import type { Need } from "../values/integer.ts";
import { ANYWHERE, type ByteRange } from "../values/places.ts";

export interface AccessSite {
  readonly instruction: Instruction;
  readonly isWrite: boolean;
  readonly type: Type;
  readonly size: number;
  readonly alignment: number;
  readonly root: Value;
  /** In bytes from the root. */
  readonly offset: Polynomial;
  readonly needs: readonly Need[];
  readonly domain: Union;
  /** What else is known of the terms of the offset. */
  readonly guarantees: Conjunction;
  readonly byteRange: ByteRange;
  readonly rowSizes: readonly bigint[];
  /** For `memset` and `memcpy`: the counter of the loop over elements that they stand for. */
  readonly element?: number;
}

function siteAt(
  context: Context,
  instruction: Instruction,
  pointer: Value,
  type: Type,
  span: number,
): Omit<AccessSite, "isWrite" | "alignment"> {
  const { values, invariants, layout, domains } = context;
  const { root = pointer, value: offset, needs } = values.at(pointer, instruction.block);
  const place = invariants.place(pointer, span);
  const byteRange = place.root === root ? place.byteRange : ANYWHERE;
  return {
    instruction,
    type,
    size: layout.storeSize(type),
    root,
    offset,
    needs,
    domain: domains.of(instruction.block),
    guarantees: domains.guarantees(instruction.block, offset),
    byteRange,
    rowSizes: place.rowSizes,
  };
}

/** The elements are those that the rest of the extent sees in the same memory, or else the widest that fit. */
function blockSites(context: Context, call: CallInst, others: readonly AccessSite[]): AccessSite[] {
  const { values, symbols, layout } = context;
  const isFill = call.intrinsic?.startsWith("memset") ?? false;
  const length = values.number(call.operand(2), false, call);
  const span = call.operand(2);
  const pointers = call.args.slice(0, isFill ? 1 : 2);
  const bytes = pointers.map((pointer) =>
    siteAt(context, call, pointer, i8, span.kind === "int" ? span.number : ANYWHERE.end),
  );
  const alignments = pointers.map((_, at) => call.paramAttributes[at]?.integer("align") ?? 1);
  const fits = (type: Type): boolean =>
    layout.sizeInBits(type) === layout.allocSize(type) * 8 &&
    (!isFill || (type.kind !== "ptr" && type.kind !== "vector" && call.operand(1).kind === "int")) &&
    content(length.value) % BigInt(layout.allocSize(type)) === 0n;
  const neighbours = bytes.flatMap(({ root }) => others.filter((site) => site.root === root).map(({ type }) => type));
  const widest = [8, 4, 2]
    .filter((size) => alignments.every((alignment) => alignment >= size))
    .map((size) => intType(size * 8));
  const type = [...neighbours, ...widest].find(fits) ?? i8;
  const size = layout.allocSize(type);
  const element = symbols.define({
    kind: "counter",
    depth: context.extent.loopsAround(call.block).length + 1,
    name: "e",
  });
  const inside = whereNonNegative(symbols, complement(subtract(variable(element), shrink(length.value, BigInt(size)))));
  if (!inside.flat().every((constraint) => symbols.isAffine(constraint)))
    throw new Rejection("block-operation", call, call.intrinsic ?? "");
  return bytes.map((site, at) => ({
    ...site,
    isWrite: at === 0,
    type,
    size,
    alignment: Math.min(alignments[at], size & -size),
    offset: add(site.offset, scale(variable(element), size)),
    needs: [...site.needs, ...length.needs],
    domain: intersect(intersect(site.domain, [[variable(element)]]), inside),
    element,
  }));
}

/** In the order of the extent. A block operation has its write first. */
export function findSites(context: Context): AccessSite[] {
  const { extent, layout } = context;
  const plain = extent.instructions.flatMap((access): AccessSite[] => {
    if (access.opcode !== "load" && access.opcode !== "store") return [];
    const site = siteAt(context, access, access.pointer, access.accessType, layout.storeSize(access.accessType));
    return [{ ...site, isWrite: access.opcode === "store", alignment: access.align || layout.abiAlign(site.type) }];
  });
  const blocks = extent.instructions.filter(isBlockOperation).flatMap((call) => blockSites(context, call, plain));
  return [...plain, ...blocks].sort((a, b) => extent.position(a.instruction) - extent.position(b.instruction));
}
