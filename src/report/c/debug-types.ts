/** The source's types, as debug information gives them: enough to turn an address back into `grid[i][j].x`. */
import { MDNode } from "../../ir/index.ts";

export type SourceType = MDNode | null;

/** Malformed input can make types cyclic. */
export const MAX_TYPE_DEPTH = 64;
const TRANSPARENT = ["typedef", "const_type", "volatile_type", "restrict_type", "atomic_type"];

export function tagOf(type: SourceType): string {
  const tag = type?.field("tag");
  return typeof tag === "object" && tag?.kind === "keywords" ? tag.words[0].replace("DW_TAG_", "") : "";
}

/** The `baseType` or `type` of a node, without typedefs and qualifiers. */
export function typeOf(node: MDNode | null): SourceType {
  let type = node?.nodeField("baseType") ?? node?.nodeField("type") ?? null;
  for (let depth = 0; depth < MAX_TYPE_DEPTH && TRANSPARENT.includes(tagOf(type)); depth++)
    type = type?.nodeField("baseType") ?? null;
  return type;
}

export function bytesOf(node: SourceType, field: "size" | "offset" = "size"): number {
  return (node?.numberField(field) ?? 0) / 8;
}

export function elementsOf(type: SourceType): MDNode[] {
  return (type?.nodeField("elements")?.operands ?? []).filter((element) => element instanceof MDNode);
}

/** Outermost first; undefined for one that is known only at run time. */
export function extentsOf(array: SourceType): (number | undefined)[] {
  return elementsOf(array).map((range) => {
    const count = range.numberField("count") ?? 0;
    return count > 0 ? count : undefined;
  });
}

/** Whether it is an unsigned integer, or an array of such, or a pointer to them. */
export function holdsUnsigned(type: SourceType): boolean {
  let element = type;
  for (let depth = 0; depth < MAX_TYPE_DEPTH && /^(pointer|reference|array)_type$/.test(tagOf(element)); depth++)
    element = typeOf(element);
  const encoding = element?.field("encoding");
  return typeof encoding === "object" && encoding?.kind === "keywords" && encoding.words[0].includes("unsigned");
}

export function isRecord(type: SourceType): boolean {
  return ["structure_type", "class_type", "union_type"].includes(tagOf(type));
}

/** The field or base class that holds a byte. */
export function memberAt(record: SourceType, offset: number): MDNode | undefined {
  const holdsData = (member: MDNode): boolean =>
    tagOf(member) === "member"
      ? member.field("size") !== null || member.field("offset") !== null
      : tagOf(member) === "inheritance" && bytesOf(typeOf(member)) > 1;
  const earlier = elementsOf(record).filter((member) => holdsData(member) && bytesOf(member, "offset") <= offset);
  // Rust lists fields in the source's order, and lays them out in another.
  earlier.sort((a, b) => bytesOf(a, "offset") - bytesOf(b, "offset"));
  return earlier.findLast((member) => bytesOf(member) !== 1 || bytesOf(member, "offset") === offset);
}

/** Names that C and C++ keep for their own libraries, which a user neither wrote nor knows. */
export function isReserved(name: string): boolean {
  return /^_[_A-Z]/.test(name);
}
