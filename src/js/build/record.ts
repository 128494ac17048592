/** What `loopwright tune` has seen of a project's kernels. Users commit it, so it is versioned, and made to be read. */
import { parseDocument } from "yaml";
import { LocatedError, locate } from "../../support/located-error.ts";
import { ELEMENTS } from "../runtime/elements.ts";
import type { CallSketch } from "../sketch/format.ts";

export const RECORD_FILE = "loopwright-kernels.json";
const VERSION = 1;
const LINE_WIDTH = 120;
const MAX_LENGTH = 2 ** 31 - 1;

/** For calls with fewer than 2^bits elements, and such a product of their integers. */
export interface Timing {
  readonly bits: readonly [elements: number, product: number];
  readonly milliseconds?: number;
  readonly compiledMilliseconds?: number;
}

export interface RecordedKernel {
  readonly calls: readonly (CallSketch & { readonly mayGuess?: false })[];
  readonly timings: readonly Timing[];
}

/** By id: the file, from the record's folder, then `#` and the function's path in it. */
export type Kernels = Record<string, RecordedKernel>;

type Path = readonly (string | number)[];
/** Throws a `Fault`. */
type Check = (value: unknown, path: Path) => void;

class Fault {
  constructor(
    readonly problem: string,
    readonly path: Path,
  ) {}
}

const is =
  (what: string, holds: (value: unknown) => boolean): Check =>
  (value, path) => {
    if (!holds(value)) throw new Fault(`expected ${what}`, path);
  };
const anObject = is("an object", (value) => typeof value === "object" && value !== null && !Array.isArray(value));
const aString = is("a string", (value) => typeof value === "string");
const aNumber = is("a number", (value) => typeof value === "number");
const aBoolean = is("true or false", (value) => typeof value === "boolean");
const aCount = is(
  "a whole number from 0 to 2^31",
  (value) => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= MAX_LENGTH,
);
const oneOf = (...words: string[]): Check =>
  is(`one of ${words.join(", ")}`, (value) => words.includes(value as string));

const listOf =
  (check: Check, length?: number): Check =>
  (value, path) => {
    is(
      length ? `a list of ${length}` : "a list",
      () => Array.isArray(value) && value.length === (length ?? value.length),
    )(value, path);
    for (const [at, item] of (value as unknown[]).entries()) check(item, [...path, at]);
  };

const mapOf =
  (check: Check): Check =>
  (value, path) => {
    anObject(value, path);
    for (const [key, item] of Object.entries(value as object)) check(item, [...path, key]);
  };

const shaped = (required: Record<string, Check>, optional: Record<string, Check> = {}): Check => {
  const checks = new Map(Object.entries({ ...required, ...optional }));
  const known = mapOf((value, path) =>
    (checks.get(String(path.at(-1))) ?? is(`no "${path.at(-1)}" here`, () => false))(value, path),
  );
  return (value, path) => {
    known(value, path);
    for (const key of Object.keys(required)) is(`"${key}" here`, () => key in (value as object))(value, path);
  };
};

const aSketch: Check = (value, path) => {
  if (typeof value !== "object" || value === null) return;
  const form = Object.keys(FORMS).find((key) => key in value) ?? "type";
  FORMS[form](value, path);
};

const NAMES = { names: mapOf(aSketch), variables: listOf(aString), shared: mapOf(aCount) };
const MEMBERS = {
  prototype: aSketch,
  fields: mapOf(aSketch),
  getters: mapOf(aSketch),
  setters: mapOf(aSketch),
  isFrozen: aBoolean,
};
const ARRAYS = {
  length: aCount,
  items: listOf(aSketch),
  range: listOf(aNumber, 2),
  memory: oneOf("shared", "workspace"),
  view: listOf(aCount, 3),
};
const FUNCTIONS = { text: aString, id: aString, name: aString, canBeBlank: aBoolean };

const FORMS: Readonly<Record<string, Check>> = {
  is: shaped({ is: oneOf("undefined", "NaN", "Infinity", "-Infinity", "-0", "hole", "unknown", "private") }),
  same: shaped({ same: aCount }),
  builtin: shaped({ builtin: aString }),
  characters: shaped({ characters: aCount, highest: aCount }),
  type: shaped(
    { type: oneOf("Object", "Array", "Function", ...ELEMENTS.keys()) },
    { label: aCount, ...NAMES, ...MEMBERS, ...ARRAYS, ...FUNCTIONS },
  ),
};

const aKernel = shaped({
  calls: listOf(shaped({ args: listOf(aSketch) }, { this: aSketch, mayGuess: aBoolean, ...NAMES })),
  timings: listOf(shaped({ bits: listOf(aCount, 2) }, { milliseconds: aNumber, compiledMilliseconds: aNumber })),
});

/** Throws a `LocatedError`. */
export function parseRecord(text: string, file: string): Kernels {
  // JSON is YAML too, and that parser knows where each value stands.
  const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), { schema: "json", prettyErrors: false });
  const fail = (problem: string, offset = 0): never => {
    throw new LocatedError(
      `${problem}; 'loopwright tune' makes a new record if this one is deleted`,
      locate(file, text, offset),
    );
  };
  if (document.errors.length > 0) fail("this is not JSON", document.errors[0].pos[0]);
  try {
    const record = document.toJS();
    is(`a record of version ${VERSION}`, (version) => version === VERSION)(record?.version, ["version"]);
    shaped({ version: aCount, kernels: mapOf(aKernel) })(record, []);
    return record.kernels;
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return fail(error.problem, (document.getIn(error.path, true) as { range?: number[] } | undefined)?.range?.[0]);
  }
}

/** Each value is on one line if it fits there. */
function layOut(value: unknown, indent: string): string {
  const flat = JSON.stringify(value, null, 1).replace(/\n */g, " ");
  if (typeof value !== "object" || value === null || indent.length + flat.length <= LINE_WIDTH) return flat;
  const inner = `${indent}  `;
  const lines = Object.entries(value).map(
    ([key, part]) => inner + (Array.isArray(value) ? "" : `${JSON.stringify(key)}: `) + layOut(part, inner),
  );
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  return `${open}\n${lines.join(",\n")}\n${indent}${close}`;
}

export function recordText(kernels: Kernels): string {
  const sorted = Object.fromEntries(Object.entries(kernels).sort(([a], [b]) => (a < b ? -1 : 1)));
  return `${layOut(JSON.parse(JSON.stringify({ version: VERSION, kernels: sorted })), "")}\n`;
}

/** A copy in which the ids of kernels and of functions are changed. */
export function withIds(kernels: Kernels, change: (id: string) => string): Kernels {
  const copy: Kernels = JSON.parse(JSON.stringify(kernels), (_, part) =>
    part?.type === "Function" && typeof part.id === "string" ? { ...part, id: change(part.id) } : part,
  );
  return Object.fromEntries(Object.entries(copy).map(([id, kernel]) => [change(id), kernel]));
}
