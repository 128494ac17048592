/** The types whose fields a programmer never spells: Fortran's descriptors and complex numbers, Rust's `Vec` and slices. */
import { MDNode } from "../../ir/index.ts";
import type { Typed } from "./addresses.ts";
import { bytesOf, isRecord, memberAt, type SourceType, tagOf, typeOf } from "./debug-types.ts";

/** In flang's `CFI_cdesc_t`, these words for each dimension follow a header. */
const [HEADER_BYTES, WORD_BYTES] = [24, 8];
const INQUIRIES = ["lbound", "size", "stride"];

export const hasDescriptor = (type: SourceType): boolean =>
  tagOf(type) === "array_type" && type?.field("dataLocation") != null;

/** Its first word is the address of the elements. */
function descriptorField({ text, type }: Typed, offset: number): Typed {
  const word = (offset - HEADER_BYTES) / WORD_BYTES;
  if (word < 0) return offset === 0 ? { text, type } : { text: `element_size(${text})`, type: null };
  const [inquiry, dimension] = [INQUIRIES[word % INQUIRIES.length], Math.floor(word / INQUIRIES.length) + 1];
  return { text: `${inquiry}(${text}, ${dimension})`, type: null };
}

function rustField({ text, type }: Typed, offset: number): Typed | undefined {
  const member = memberAt(type, offset) ?? null;
  const field = member?.stringField("name");
  if (field === "len" || field === "length") return { text: `${text}.len()`, type: null };
  if (field === "data_ptr") return { text, type: typeOf(member), isContainer: true };
  if (field !== "buf") return undefined;
  const inner = memberAt(typeOf(memberAt(typeOf(member), 0) ?? null), offset - bytesOf(member, "offset"));
  if (inner?.stringField("name") === "cap") return { text: `${text}.capacity()`, type: null };
  // The parameter has the elements' type as its own, just as a pointer to them would.
  const [element] = type?.nodeField("templateParams")?.operands ?? [];
  return { text, type: element instanceof MDNode ? element : null, isContainer: true };
}

/** The `size` bytes at `offset` in an object of such a type. */
export function libraryField(object: Typed, offset: number, size: number): Typed | undefined {
  const { text, type } = object;
  const name = type?.stringField("name") ?? "";
  if (hasDescriptor(type)) return descriptorField(object, offset);
  if (name.startsWith("complex(") && size < bytesOf(type))
    return { text: `${text}%${offset === 0 ? "re" : "im"}`, type: null };
  return isRecord(type) && /^(Vec<|&(mut )?\[)/.test(name) ? rustField(object, offset) : undefined;
}
