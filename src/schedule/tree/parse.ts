/** Reads a schedule tree in isl's YAML form. */
import { isScalar } from "yaml";
import { IntegerSet } from "../../presburger/integer-set.ts";
import { Tuple } from "../../presburger/space.ts";
import { UnionAffine } from "../../presburger/union-affine.ts";
import { UnionRelation, UnionSet } from "../../presburger/unions.ts";
import { type BandNode, type FilterNode, leaf, type ScheduleNode, type ScheduleTree } from "./nodes.ts";
import { withOptions } from "./options.ts";
import { MAX_TREE_DEPTH, TOO_DEEP } from "./survey.ts";
import { YamlReader } from "./yaml-reader.ts";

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

export class TreeReader extends YamlReader {
  /** Where each node that has been read stands. */
  protected readonly places = new Map<ScheduleNode, unknown>();
  private nesting = 0;

  tree(place: unknown = this.root): ScheduleTree {
    const { kind, values } = this.fields(place);
    if (kind !== "domain") this.fail(place, "a schedule tree starts with 'domain'");
    return { kind, domain: this.notation(values.get(kind), UnionSet.parse), child: this.node(values.get("child"), 0) };
  }

  private fields(place: unknown): Fields {
    const values = this.valuesOf(place, `a node, such as 'domain: "{ S[i] : 0 <= i < 10 }"'`);
    const kind = [...values.keys()].find((name) => KEYS.has(name));
    if (kind === undefined) {
      this.requireKeys(place, [...KEYS].flat(2), "a node");
      this.fail(place, `a node needs one of the keys ${[...KEYS.keys()].join(", ")}`);
    }
    this.requireKeys(place, [kind, ...(KEYS.get(kind) ?? [])], `a '${kind}' node`);
    return { kind, values };
  }

  private flag(place: unknown): boolean {
    const value = isScalar(place) && place.value;
    return value === "0" || value === "1" ? value === "1" : this.fail(place, "expected 0 or 1");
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
    this.places.set(node, place);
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
  return new TreeReader(text, file).tree();
}
