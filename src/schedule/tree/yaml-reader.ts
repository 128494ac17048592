/** Reads YAML whose strings are in isl's notation, and says where in the file each fault is. */
import { isMap, isNode, isScalar, isSeq, parseDocument, type Scalar } from "yaml";
import { InputError, LocatedError, locate } from "../../support/located-error.ts";
import { didYouMean } from "../../support/suggest.ts";
import { TOO_DEEP } from "./survey.ts";

/** A "place" is a node of the document. */
export class YamlReader {
  readonly text: string;
  readonly root: unknown;

  constructor(
    text: string,
    protected readonly file: string,
  ) {
    this.text = text.replace(/^\uFEFF/, "");
    if (text.includes("\0"))
      throw new LocatedError("this is not UTF-8 text; is it UTF-16, or binary?", { file, line: 1, column: 1 });
    // isl lets a continued line start anywhere, which YAML does not. Blanks keep every offset.
    const joined = this.text.replace(/\\\r?\n/g, (found) => " ".repeat(found.length));
    const { contents, errors } = parseDocument(joined, { schema: "failsafe", prettyErrors: false });
    if (errors.length > 0) {
      const [{ code, message, pos }] = errors;
      this.failAt(pos[0], code === "RESOURCE_EXHAUSTION" ? TOO_DEEP : message);
    }
    this.root = contents;
  }

  private failAt(offset: number, reason: string): never {
    throw new LocatedError(reason, locate(this.file, this.text, offset));
  }

  protected fail(place: unknown, reason: string): never {
    return this.failAt((isNode(place) && place.range?.[0]) || 0, reason);
  }

  protected valuesOf(place: unknown, expected: string): Map<string, unknown> {
    if (!isMap(place)) this.fail(place, `expected ${expected}`);
    return new Map(place.items.map(({ key, value }) => [`${this.scalar(key).value}`, value ?? key]));
  }

  protected requireKeys(place: unknown, allowed: readonly string[], owner: string): void {
    for (const { key } of isMap(place) ? place.items : []) {
      const name = `${this.scalar(key).value}`;
      if (!allowed.includes(name)) this.fail(key, `${owner} has no key '${name}'${didYouMean(name, allowed)}`);
    }
  }

  protected scalar(place: unknown): Scalar {
    return isScalar(place) ? place : this.fail(place, "expected a string in quotes");
  }

  protected items(place: unknown): readonly unknown[] {
    return isSeq(place) ? place.items : this.fail(place, "expected a list");
  }

  /** Reads the string as it stands in the file, so that a fault in it can be located there. */
  protected notation<T>(place: unknown, read: (text: string) => T): T {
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
}
