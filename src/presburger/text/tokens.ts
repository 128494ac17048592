import { LocatedError, locate } from "../../support/located-error.ts";

/** How deep brackets and prefix operators may nest. */
const MAX_NESTING = 200;

/** Other spellings of the same token. Keywords are read in any case. */
const SYNONYMS = new Map([
  ["&&", "and"],
  ["&", "and"],
  ["/\\", "and"],
  ["||", "or"],
  ["|", "or"],
  ["\\/", "or"],
  ["!", "not"],
  ["%", "mod"],
  ["==", "="],
]);
const KEYWORDS = new Set([
  "and",
  "or",
  "not",
  "implies",
  "exists",
  "mod",
  "min",
  "max",
  "floor",
  "ceil",
  "floord",
  "ceild",
  "true",
  "false",
]);

export interface Token {
  /** "name", "number", "end", or the keyword or symbol itself. */
  readonly kind: string;
  readonly text: string;
  readonly offset: number;
}

/** A cursor over the tokens of a text in isl's notation. */
export class Tokens {
  private readonly tokens: Token[] = [];
  private position = 0;
  private depth = 0;

  constructor(
    private readonly text: string,
    private readonly file = "<text>",
  ) {
    const pattern =
      /\s+|#.*|\\\r?\n|(\d+)|([\p{L}_][\p{L}\p{M}\d_]*'*)|(->|<<=?|>>=?|[<>=!]=|&&|\|\||\/\\|\\\/|\/\/|.)/gu;
    for (let match = pattern.exec(text); match !== null; match = pattern.exec(text)) {
      const [word, number, name, symbol] = match;
      if (number !== undefined) this.tokens.push({ kind: "number", text: word, offset: match.index });
      else if (symbol !== undefined)
        this.tokens.push({ kind: SYNONYMS.get(word) ?? word, text: word, offset: match.index });
      else if (name !== undefined)
        this.tokens.push({ kind: isKeyword(word) ? word.toLowerCase() : "name", text: word, offset: match.index });
    }
    this.tokens.push({ kind: "end", text: "", offset: text.trimEnd().length });
  }

  peek(ahead = 0): Token {
    return this.tokens[Math.min(this.position + ahead, this.tokens.length - 1)];
  }

  at(kind: string, ahead = 0): boolean {
    return this.peek(ahead).kind === kind;
  }

  next(): Token {
    const token = this.peek();
    this.position++;
    return token;
  }

  accept(kind: string): boolean {
    const found = this.at(kind);
    if (found) this.position++;
    return found;
  }

  expect(kind: string, description = `'${kind}'`): Token {
    return this.at(kind) ? this.next() : this.unexpected(description);
  }

  unexpected(wanted: string): never {
    const { kind, text, offset } = this.peek();
    return this.fail(offset, `expected ${wanted}, but ${kind === "end" ? "the text ends" : `found '${text}'`}`);
  }

  fail(offset: number, reason: string): never {
    throw new LocatedError(reason, locate(this.file, this.text, offset));
  }

  /** One or more items with a separator between them. */
  separated<T>(separator: string, item: () => T): T[] {
    const items = [item()];
    while (this.accept(separator)) items.push(item());
    return items;
  }

  /** Reads something that may contain itself, refusing a depth that would exhaust the stack. */
  nested<T>(read: () => T): T {
    if (++this.depth > MAX_NESTING) this.fail(this.peek().offset, `this is nested more than ${MAX_NESTING} deep`);
    const result = read();
    this.depth--;
    return result;
  }
}

export function isKeyword(word: string): boolean {
  return word.length > 1 && KEYWORDS.has(word.toLowerCase());
}
