/** Reads a schedule tree in isl's YAML form. */
import { isMap, isNode, isScalar, isSeq, parseDocument, type Scalar } from "yaml";
import { IntegerSet } from "../../presburger/integer-set.ts";
import { Tuple } from "../../presburger/space.ts";
import { UnionAffine } from "../../presburger/union-affine.ts";
import { UnionRelation, UnionSet } from "../../presburger/unions.ts";
import { InputError, LocatedError, locate } from "../../support/located-error.ts";
import { didYouMean } from "../../support/suggest.ts";
import { type BandNode, type FilterNode, leaf, type ScheduleNode, type ScheduleTree } from "./nodes.ts";
import { withOptions } from "./options.ts";
import { MAX_TREE_DEPTH, TOO_DEEP } from "./survey.ts";

/** The key that names each kind of node, and the others that it may have. */
const KEYS = new Map([
  ["domain", ["child"]],
  ["schedule", ["permutable", "coincident", "reduction", "options", "child"]],
  ["sequence", []],
  ["set", []],
  ["filter", ["child"]],
  ["context", ["child"]],
  ["guard", ["child"]],
  ["mark", ["child"]],
  ["extension", ["child"]],
  ["expansion", ["contraction", "child"]],
  ["leaf", []],
]);

interface Fields {
  readonly kind: string;
  readonly values: ReadonlyMap<string, unknown>;
}

class TreeReader {
  private nesting = 0;

  constructor(
    private readonly text: string,
    private readonly file: string,
  ) {}

  tree(): ScheduleTree {
    if (this.text.includes("\0")) {
      throw new LocatedError("this is not UTF-8 text; is it UTF-16, or binary?", {
        file: this.file,
        line: 1,
        column: 1,
      });
    }
    // isl lets a continued line start anywhere, which YAML does not. Blanks keep every offset.
    const joined = this.text.replace(/\\\r?\n/g, (found) => " ".repeat(found.length));
    const { contents, errors } = parseDocument(joined, { schema: "failsafe", prettyErrors: false });
    if (errors.length > 0) {
      const [{ code, message, pos }] = errors;
      this.failAt(pos[0], code === "RESOURCE_EXHAUSTION" ? TOO_DEEP : message);
    }
    const { kind, values } = this.fields(contents);
    if (kind !== "domain") this.fail(contents, "a schedule tree starts with 'domain'");
    return { kind, domain: this.notation(values.get(kind), UnionSet.parse), child: this.node(values.get("child"), 0) };
  }

  private failAt(offset: number, reason: string): never {
    throw new LocatedError(reason, locate(this.file, this.text, offset));
  }

  private fail(place: unknown, reason: string): never {
    return this.failAt((isNode(place) && place.range?.[0]) || 0, reason);
  }

  private fields(place: unknown): Fields {
    if (!isMap(place)) this.fail(place, `expected a node, such as 'domain: "{ S[i] : 0 <= i < 10 }"'`);
    const names = place.items.map(({ key }) => `${this.scalar(key).value}`);
    const kind = names.find((name) => KEYS.has(name));
    const allowed = kind === undefined ? [...KEYS].flat(2) : [kind, ...(KEYS.get(kind) ?? [])];
    const stray = names.findIndex((name) => !allowed.includes(name));
    if (stray >= 0) {
      const owner = kind === undefined ? "a node" : `a '${kind}' node`;
      this.fail(place.items[stray].key, `${owner} has no key '${names[stray]}'${didYouMean(names[stray], allowed)}`);
    }
    if (kind === undefined) this.fail(place, `a node needs one of the keys ${[...KEYS.keys()].join(", ")}`);
    return { kind, values: new Map(place.items.map(({ key, value }, i) => [names[i], value ?? key])) };
  }

  private scalar(place: unknown): Scalar {
    return isScalar(place) ? place : this.fail(place, "expected a string in quotes");
  }

  private items(place: unknown): readonly unknown[] {
    return isSeq(place) ? place.items : this.fail(place, "expected a list");
  }

  private flag(place: unknown): boolean {
    const value = isScalar(place) && place.value;
    return value === "0" || value === "1" ? value === "1" : this.fail(place, "expected 0 or 1");
  }

  /** Reads the string as it stands in the file, so that a fault in it can be located there. */
  private notation<T>(place: unknown, read: (text: string) => T): T {
    const { type, range } = this.scalar(place);
    const [from, to] = range ?? [0, 0];
    const quote = type?.startsWith("QUOTE") ? 1 : 0;
    const start = type?.startsWith("BLOCK") ? this.text.indexOf("\n", from) : from + quote;
    const source = this.text.slice(start, to - quote);
    try {
      return read(source);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (!(error instanceof LocatedError)) return this.fail(place, error.message);
      const { line, column } = error.location;
      const lineStart = source.split("\n", line - 1).reduce((offset, text) => offset + text.length + 1, start);
      return this.failAt(lineStart + column - 1, error.reason);
    }
  }

  /** Fails unless a set or relation has one dimension for each outer dimension. */
  private anchored(place: unknown, tuple: Tuple, depth: number): void {
    if (tuple !== Tuple.none && tuple.size !== depth) {
      this.fail(place, `this has ${tuple.size} dimensions, but the bands above it have ${depth}`);
    }
  }

  private band({ values }: Fields, depth: number): BandNode {
    const schedules = this.notation(values.get("schedule"), UnionAffine.parseList).members;
    const [coincident, reduction] = ["coincident", "reduction"].map((key) => {
      const flags = values.has(key) ? this.items(values.get(key)).map((item) => this.flag(item)) : [];
      if (flags.length > schedules.length) this.fail(values.get(key), `the band has ${schedules.length} members`);
      return flags;
    });
    const band: BandNode = {
      kind: "band",
      members: schedules.map((schedule, i) => ({ schedule, coincident: coincident[i], reduction: reduction[i] })),
      permutable: values.has("permutable") && this.flag(values.get("permutable")),
      child: this.node(values.get("child"), depth + schedules.length),
    };
    if (!values.has("options")) return band;
    return this.notation(values.get("options"), (text) => withOptions(band, UnionSet.parse(text), depth));
  }

  private filter(place: unknown, depth: number): FilterNode {
    const node = this.node(place, depth);
    return node.kind === "filter" ? node : this.fail(place, "each child of a sequence or set is a 'filter'");
  }

  /** `depth` counts the band members above. */
  private node(place: unknown, depth: number): ScheduleNode {
    if (place === undefined || (isScalar(place) && place.value === "leaf")) return leaf;
    if (++this.nesting > MAX_TREE_DEPTH) this.fail(place, TOO_DEEP);
    const node = this.nodeFrom(place, this.fields(place), depth);
    this.nesting--;
    return node;
  }

  private nodeFrom(place: unknown, fields: Fields, depth: number): ScheduleNode {
    const { kind, values } = fields;
    const value = values.get(kind);
    const child = (): ScheduleNode => this.node(values.get("child"), depth);
    switch (kind) {
      case "schedule":
        return this.band(fields, depth);
      case "sequence":
      case "set":
        return { kind, children: this.items(value).map((item) => this.filter(item, depth)) };
      case "filter":
        return { kind, filter: this.notation(value, UnionSet.parse), child: child() };
      case "context":
      case "guard": {
        const set = this.notation(value, IntegerSet.parse);
        this.anchored(value, set.tuple, depth);
        return kind === "guard" ? { kind, guard: set, child: child() } : { kind, context: set, child: child() };
      }
      case "mark":
        return { kind, name: `${this.scalar(value).value}`, child: child() };
      case "extension": {
        const extension = this.notation(value, UnionRelation.parse);
        for (const { space } of extension.members) this.anchored(value, space.input, depth);
        return { kind, extension, child: child() };
      }
      case "expansion": {
        if (!values.has("contraction")) this.fail(place, "an 'expansion' needs its 'contraction'");
        const contraction = this.notation(values.get("contraction"), UnionAffine.parse);
        return { kind, contraction, expansion: this.notation(value, UnionRelation.parse), child: child() };
      }
      case "leaf":
        return leaf;
      default:
        return this.fail(place, "only the root is a 'domain'");
    }
  }
}

/** Throws a `LocatedError` that names `file` for text that is not a tree. */
export function parseScheduleTree(text: string, file = "<text>"): ScheduleTree {
  return new TreeReader(text.replace(/^\uFEFF/, ""), file).tree();
}
