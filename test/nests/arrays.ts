/** The arrays of a generated kernel. How long their rows are is settled last, when all the subscripts are known. */
import type { Random } from "./random.ts";
import { type Expr, expr } from "./syntax.ts";

export interface Subscript {
  readonly text: string;
  /** A size that it stays below, if one is known. */
  readonly below?: string;
}

export class KernelArray {
  private readonly style: "flat" | "nested" | "rows";
  private readonly bounds: Set<string | undefined>[];
  private readonly breaksRows: boolean;
  private readonly padding: string | undefined;
  /** Its elements are structs, and each access picks a field. */
  readonly hasRecords: boolean;

  constructor(
    readonly name: string,
    readonly type: string,
    readonly rank: number,
    private readonly random: Random,
  ) {
    this.style = random.pick(
      rank === 2
        ? ["flat", "flat", "flat", "nested", "nested", "rows"]
        : rank === 3
          ? ["flat", "nested", "rows"]
          : ["flat", "nested"],
    );
    this.bounds = Array.from({ length: rank }, () => new Set());
    this.breaksRows = random.chance(0.03);
    this.padding = random.chance(0.25) ? random.pick(["ld", "ld", rank > 2 ? "56" : "290"]) : undefined;
    this.hasRecords = rank < 3 && this.style !== "rows" && random.chance(0.05);
  }

  /** `#A1` stands for the length of A's dimension 1. */
  at(...subscripts: Subscript[]): Expr {
    for (const [at, { below }] of subscripts.entries()) this.bounds[at].add(below);
    const field = this.hasRecords ? this.random.pick([".x", ".x", ".y", ".z"]) : "";
    const texts = subscripts.map(({ text }) => text);
    if (this.style !== "flat") return expr(this.type, `${this.name}[${texts.join("][") || 0}]${field}`);
    const flat = texts.reduce(
      (outer, text, at) =>
        at === 0 ? text : `${/ /.test(outer) ? `(${outer})` : outer} * #${this.name}${at} + ${text}`,
      "0",
    );
    return expr(this.type, `${this.name}[${flat}]${field}`);
  }

  length(dimension: number): string {
    const [first, ...others] = this.bounds[dimension];
    if (this.breaksRows) return first ?? "m";
    return this.padding ?? (first === undefined || others.length > 0 ? "ld" : first);
  }

  declaration(qualifier: string): string {
    const { name, style, rank } = this;
    const type = this.hasRecords ? `${this.type}_record` : this.type;
    if (style === "rows") return `${type} ${"*".repeat(rank)}${name}`;
    if (style === "flat" || rank < 2) return `${type} *${qualifier}${name}`;
    return `${type} ${name}[${qualifier.trim()}]${this.bounds
      .slice(1)
      .map((_, at) => `[#${name}${at + 1}]`)
      .join("")}`;
  }
}
