/** Attributes must suit the type they describe, and one another. */
import { attributeRule } from "../attribute-table.ts";
import type { Attribute, AttributeSet } from "../attributes.ts";
import { isSized } from "../data-layout.ts";
import { holdsFloats } from "../type-rules.ts";
import { type FunctionType, primitiveBits, scalarType, type Type, voidType } from "../types.ts";
import { fail, type Subject } from "./fault.ts";

/** At most one of each group may be in a set. */
const EXCLUSIVE = [
  ["readnone", "readonly", "writeonly"],
  ["zeroext", "signext", "noext"],
  ["byval", "inalloca", "preallocated", "sret", "nest", "byref"],
  ["byval", "inalloca", "preallocated", "inreg", "nest", "byref"],
  ["inalloca", "readonly"],
  ["writable", "readonly"],
  ["writable", "readnone"],
  ["sanitize_realtime", "sanitize_realtime_blocking"],
  ["sret", "returned"],
  ["noinline", "alwaysinline"],
  ["optnone", "optsize"],
  ["optnone", "minsize"],
  ["optdebug", "optsize"],
  ["optdebug", "minsize"],
  ["optdebug", "optnone"],
];
/** The same for the string attributes that give the state of Arm's matrix extension. */
const EXCLUSIVE_STRINGS = [
  /^aarch64_pstate_sm_(?:enabled|compatible)$/,
  /^aarch64_(?:(?:new|in|out|inout|preserves)_za|za_state_agnostic)$/,
  /^aarch64_(?:(?:new|in|out|inout|preserves)_zt0|za_state_agnostic)$/,
];
const SIZED_TYPES = ["byval", "byref", "inalloca", "preallocated"];
const ONCE_PER_FUNCTION = new Set(["inalloca", "nest", "returned", "sret", "swiftself", "swiftasync", "swifterror"]);

const BOOLEAN = /^(?:true|false|)$/;
const UNSIGNED = /^(?:0x[\da-fA-F]+|\d+)$/;
const DENORMALS = /^(?:(?:ieee|preserve-sign|positive-zero|dynamic)?(?:,|$)){1,2}$/;
const STRING_VALUES: ReadonlyMap<string, RegExp> = new Map([
  ["frame-pointer", /^(?:all|non-leaf|non-leaf-no-reserve|none|reserved)$/],
  ["patchable-function-entry", UNSIGNED],
  ["patchable-function-prefix", UNSIGNED],
  ["warn-stack-size", UNSIGNED],
  ["sign-return-address", /^(?:none|all|non-leaf)$/],
  ["sign-return-address-key", /^[ab]_key$/],
  ["branch-target-enforcement", BOOLEAN],
  ["denormal-fp-math", DENORMALS],
  ["denormal-fp-math-f32", DENORMALS],
  ["no-jump-tables", BOOLEAN],
  ["no-infs-fp-math", BOOLEAN],
  ["no-nans-fp-math", BOOLEAN],
  ["no-signed-zeros-fp-math", BOOLEAN],
  ["less-precise-fpmad", BOOLEAN],
]);

/** The keywords that each list attribute may hold. */
const KEYWORDS: ReadonlyMap<string, RegExp> = new Map([
  ["memory", /^(?:none|read|write|readwrite)$/],
  ["uwtable", /^a?sync$/],
  ["captures", /^(?:none|address|address_is_null|provenance|read_provenance)$/],
  ["nofpclass", /^(?:all|[sq]?nan|[np]?(?:inf|norm|sub|zero)|[1-9]\d*)$/],
  ["allocsize", /^\d+$/],
  ["vscale_range", /^\d+$/],
]);

/** Those in nested lists too. */
const integers = (args: Attribute["args"] = []): bigint[] =>
  args.flatMap(({ terms }) =>
    terms.flatMap((term) =>
      typeof term === "bigint" ? [term] : typeof term === "object" && term.kind === "list" ? integers(term.args) : [],
    ),
  );

const numbers = (entry: Attribute | null): number[] => integers(entry?.args).map(Number);

/** Sets are immutable and widely shared, so each is checked once for each type it describes. */
const passed = new WeakMap<AttributeSet, Set<Type | null>>();

function isNew(set: AttributeSet, type: Type | null): boolean {
  return !set.isEmpty && !passed.get(set)?.has(type);
}

function remember(set: AttributeSet, type: Type | null): void {
  passed.set(set, (passed.get(set) ?? new Set<Type | null>()).add(type));
}

function checkSet(set: AttributeSet, subject: Subject): void {
  const names = [...new Set(set.list.map(({ name }) => name))];
  for (const present of [
    ...EXCLUSIVE.map((group) => group.filter((name) => set.has(name))),
    ...EXCLUSIVE_STRINGS.map((group) => names.filter((name) => group.test(name))),
  ])
    if (present.length > 1) fail(subject, `the attributes ${present.join(" and ")} exclude one another`);
  for (const { name, value, args } of set.list) {
    if (value !== null && STRING_VALUES.get(name)?.test(value) === false)
      fail(subject, `"${name}" cannot have this value`);
    const pattern = KEYWORDS.get(name);
    if (pattern !== undefined && args.some(({ terms }) => terms.some((term) => !pattern.test(String(term)))))
      fail(subject, `${name} cannot have this argument`);
  }
}

function suits({ name, args }: Attribute, type: Type): boolean {
  const on = attributeRule(name)?.on ?? null;
  if (type === voidType) return on === null && name !== "noundef";
  if (name === "range") return args[0]?.terms[0] === scalarType(type);
  if (name === "nofpclass") return holdsFloats(type);
  return on === null || (on.endsWith("s") ? scalarType(type).kind === on.slice(0, -1) : type.kind === on);
}

function checkRanges(set: AttributeSet, type: Type, subject: Subject): void {
  const bounds = integers(set.get("range")?.args);
  const limit = bounds.length === 0 ? 0n : 1n << BigInt(primitiveBits(scalarType(type)));
  if (bounds.some((bound) => bound >= limit || bound <= -limit) || (bounds[0] === bounds[1] && bounds[0]))
    fail(subject, "range needs two different numbers that fit its type");
  if (integers(set.get("initializes")?.args).some((offset, index, all) => index > 0 && offset <= all[index - 1]))
    fail(subject, "the ranges of initializes must be in order, with gaps between them");
}

function checkValueAttributes(set: AttributeSet, type: Type, subject: Subject): void {
  if (!isNew(set, type)) return;
  checkSet(set, subject);
  for (const entry of set.list)
    if (entry.value === null && !suits(entry, type))
      fail(subject, `the attribute ${entry.name} does not apply to ${type}`);
  for (const name of SIZED_TYPES) {
    const pointee = set.type(name);
    if (pointee !== null && !isSized(pointee)) fail(subject, `${name} needs a type that has a size, not ${pointee}`);
  }
  checkRanges(set, type, subject);
  if (set.has("immarg") && set.list.some(({ name }) => name !== "immarg" && name !== "range"))
    fail(subject, "immarg excludes other attributes");
  remember(set, type);
}

function checkAllocationKind(kind: Attribute, subject: Subject): void {
  const term = kind.args[0].terms[0];
  const words = typeof term === "object" && term.kind === "string" ? term.value.split(",") : [];
  const actions = words.filter((word) => word === "alloc" || word === "realloc" || word === "free");
  const modifiers = words.filter((word) => word === "uninitialized" || word === "zeroed" || word === "aligned");
  if (actions.length !== 1 || modifiers.length !== words.length - 1)
    fail(subject, "allockind needs one of alloc, realloc and free, and may add uninitialized, zeroed or aligned");
  if (words.includes("free") ? modifiers.length > 0 : words.includes("zeroed") && words.includes("uninitialized"))
    fail(subject, "the words of this allockind exclude one another");
}

function checkFunctionAttributes(set: AttributeSet, type: FunctionType, subject: Subject): void {
  if (set.has("allocsize")) {
    const sizes = numbers(set.get("allocsize"));
    if (sizes.some((index) => type.params[index]?.kind !== "int") || new Set(sizes).size < sizes.length)
      fail(subject, "allocsize must name different integer parameters");
  }
  if (!isNew(set, null)) return;
  checkSet(set, subject);
  if (set.has("optnone") && !set.has("noinline")) fail(subject, "optnone needs noinline");
  const [least, most = least] = numbers(set.get("vscale_range"));
  if (least === 0 || (most !== 0 && least > most)) fail(subject, "vscale_range must be a range of positive numbers");
  if ((least & (least - 1)) !== 0 || (most & (most - 1)) !== 0) fail(subject, "vscale_range takes powers of two");
  const labels = set.get("memory")?.args.map(({ label }) => label) ?? [];
  if (labels.some((label, index) => label === null && labels[index - 1]))
    fail(subject, "the default of memory must come first");
  const kind = set.get("allockind");
  if (kind?.value === null) checkAllocationKind(kind, subject);
  remember(set, null);
}

/** Of an attribute that only one parameter may have. */
function checkPlace(name: string, index: number, { params, returnType }: FunctionType, subject: Subject): void {
  if (index >= params.length) return;
  if (name === "sret" && index > 1) fail(subject, "only the first or second parameter may be sret");
  if (name === "sret" && returnType !== voidType && subject.kind === "function")
    fail(subject, "a function with an sret parameter must return void");
  if (name === "inalloca" && index < params.length - 1) fail(subject, "only the last parameter may be inalloca");
  if (
    name === "returned" &&
    params[index].kind !== returnType.kind &&
    params[index].kind !== "vector" &&
    returnType.kind !== "vector"
  )
    fail(subject, `a parameter of type ${params[index]} cannot be returned as ${returnType}`);
}

/** Of a function or a call. `typeAt` also covers variadic arguments. */
export function checkSignature(
  subject: Subject & { attributes: AttributeSet; returnAttributes: AttributeSet },
  type: FunctionType,
  params: readonly AttributeSet[],
  typeAt: (index: number) => Type,
): void {
  checkFunctionAttributes(subject.attributes, type, subject);
  checkValueAttributes(subject.returnAttributes, type.returnType, subject);
  let once: Set<string> | null = null;
  for (let index = 0; index < params.length; index++) {
    const set = params[index];
    checkValueAttributes(set, typeAt(index), subject);
    for (let position = 0; position < set.list.length; position++) {
      const { name, value } = set.list[position];
      if (value !== null || !ONCE_PER_FUNCTION.has(name)) continue;
      once ??= new Set();
      if (once.has(name)) fail(subject, `only one parameter may be ${name}`);
      checkPlace(name, index, type, subject);
      once.add(name);
    }
  }
}
