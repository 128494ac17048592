/** A function's body in the binary format: its blocks in order, inside the `block`s and `loop`s that branches need. */
import { InputError } from "../../support/located-error.ts";
import { type Block, type Body, constant, type Edge, type Exit, type Node } from "../graph.ts";
import { forgetUses } from "../uses.ts";
import { ExpressionEncoder } from "./expressions.ts";
import { type Item, Loop, type Nesting, nest } from "./nesting.ts";
import { Control, opcode, TYPE_CODES } from "./opcodes.ts";
import { Writer } from "./writer.ts";

/** The most entries that engines allow in a `br_table`. */
const LONGEST_TABLE = 65520;
/** A table pays while it has at most this many entries for each case. */
const SPARSEST_TABLE = 10;

/** What the JavaScript API for WebAssembly allows a function. */
const MOST_LOCALS = 50_000;
const MOST_BYTES = 7_654_321;

export function encodeBody(name: string, body: Body): Uint8Array {
  const encoder = new CodeEncoder(body);
  const bytes = encoder.encode();
  if (encoder.expressions.locals.length > MOST_LOCALS || bytes.length > MOST_BYTES)
    throw new InputError(
      `@${name} is too large for WebAssembly: the limits are ${MOST_LOCALS} locals and ${MOST_BYTES} bytes of code`,
    );
  return bytes;
}

interface Level {
  readonly loop: Loop | null;
  readonly items: readonly Item[];
  next: number;
}

class CodeEncoder {
  private readonly out = new Writer();
  readonly expressions: ExpressionEncoder;
  private readonly nesting: Nesting;
  private depth = 0;
  /** The depth of the `block` that ends just before an item. */
  private readonly before = new Map<Item, number>();
  /** The depths of the loops that we are in. */
  private readonly open = new Map<Loop, number>();
  /** The local that says by which entry a loop with several is entered. */
  private selector: number | undefined;

  constructor(private readonly body: Body) {
    this.expressions = new ExpressionEncoder(body, this.out);
    this.nesting = nest(body.blocks[0]);
  }

  encode(): Uint8Array {
    const levels = [this.begin(null, this.nesting.items)];
    while (levels.length > 0) {
      const level = levels[levels.length - 1];
      const item = level.items[level.next++];
      if (item === undefined) {
        levels.pop();
        if (level.loop !== null) this.open.delete(level.loop);
        // Every path through a loop ends in a branch.
        this.out.byte(Control.unreachable);
        this.end();
        continue;
      }
      if (this.before.has(item)) this.end();
      if (item instanceof Loop) levels.push(this.begin(item, item.items));
      else {
        // Engines unroll only innermost loops.
        if (item.staysRolled) this.out.byte(Control.loop).byte(Control.empty).byte(Control.end);
        this.expressions.block(item);
        this.exit(item.exit, level.items[level.next]);
      }
    }
    const whole = new Writer();
    whole.vector(this.expressions.locals.slice(this.body.params.length), (type) =>
      whole.byte(1).byte(TYPE_CODES[type]),
    );
    forgetUses(this.body);
    return whole.raw(this.out.bytes).bytes;
  }

  /** Returns the depth inside. */
  private start(kind: number): number {
    this.out.byte(kind).byte(Control.empty);
    return ++this.depth;
  }

  private end(): void {
    this.out.byte(Control.end);
    this.depth--;
  }

  private begin(loop: Loop | null, items: readonly Item[]): Level {
    if (loop !== null) this.open.set(loop, this.start(Control.loop));
    const entries = loop !== null && loop.entries.length > 1 ? loop.entries : [];
    for (const item of items.slice(entries.length > 0 ? 0 : 1).reverse())
      this.before.set(item, this.start(Control.block));
    if (entries.length > 0) {
      this.out.byte(Control.localGet).unsigned(this.selectorLocal());
      this.table(entries.map((entry) => this.before.get(entry) ?? 0));
    }
    return { loop, items, next: 0 };
  }

  private selectorLocal(): number {
    this.selector ??= this.expressions.addLocal("i32");
    return this.selector;
  }

  /** The last depth is the default. */
  private table(depths: readonly number[]): void {
    this.out.byte(Control.brTable).unsigned(depths.length - 1);
    for (const depth of depths) this.out.unsigned(this.depth - depth);
  }

  private itemOf(block: Block): Item {
    return this.nesting.entered.get(block) ?? block;
  }

  private branch(kind: number, item: Item): void {
    const depth = (item instanceof Loop ? this.open.get(item) : undefined) ?? this.before.get(item) ?? 0;
    this.out.byte(kind).unsigned(this.depth - depth);
  }

  /** `next` is the item that is reached without a branch. */
  private follow({ target, values }: Edge, next?: Item): void {
    // The stack makes the copies simultaneous.
    for (const value of values) this.expressions.push(value);
    for (const param of target.params.toReversed()) this.expressions.pop(param);
    const item = this.itemOf(target);
    if (item instanceof Loop && item.entries.length > 1) {
      this.expressions.push(constant("i32", item.entries.indexOf(target)));
      this.out.byte(Control.localSet).unsigned(this.selectorLocal());
    }
    if (item !== next) this.branch(Control.br, item);
  }

  /** The condition is on the stack. */
  private followIf(edge: Edge): void {
    const item = this.itemOf(edge.target);
    if (edge.values.length === 0 && !(item instanceof Loop && item.entries.length > 1)) this.branch(Control.brIf, item);
    else {
      this.start(Control.if);
      this.follow(edge);
      this.end();
    }
  }

  private exit({ kind, operands, edges, cases = [] }: Exit, next: Item | undefined): void {
    if (kind === "switch") this.switch(operands[0], edges, cases);
    else for (const operand of operands) this.expressions.push(operand);
    if (kind === "trap") this.out.byte(Control.unreachable);
    else if (kind === "return") this.out.byte(Control.return);
    else if (kind === "jump") this.follow(edges[0], next);
    else if (kind === "branch") {
      const isInverted = this.itemOf(edges[0].target) === next;
      if (isInverted) this.plain("i32.eqz");
      this.followIf(edges[isInverted ? 1 : 0]);
      this.follow(edges[isInverted ? 0 : 1], next);
    }
  }

  private plain(name: string): void {
    this.out.raw(opcode(name).bytes);
  }

  private switch(value: Node, edges: readonly Edge[], cases: readonly (readonly [bigint, number])[]): void {
    const { expressions } = this;
    expressions.keep(value);
    const depths = edges.map(() => this.start(Control.block));
    const apply = (operation: string, operand: bigint): void => {
      expressions.push(value);
      expressions.push(constant(value.type, operand));
      this.plain(`${value.type}.${operation}`);
    };
    const span = cases.length > 2 ? Number(cases[cases.length - 1][0] - cases[0][0]) + 1 : Number.POSITIVE_INFINITY;
    if (value.type === "i32" && span <= Math.min(LONGEST_TABLE, cases.length * SPARSEST_TABLE)) {
      const table = new Array<number>(span + 1).fill(depths[0]);
      for (const [label, edge] of cases) table[Number(label - cases[0][0])] = depths[edge];
      apply("sub", cases[0][0]);
      this.table(table);
    } else {
      for (const [label, edge] of cases) {
        apply("eq", label);
        this.out.byte(Control.brIf).unsigned(this.depth - depths[edge]);
      }
      this.out.byte(Control.br).unsigned(this.depth - depths[0]);
    }
    for (const edge of edges.toReversed()) {
      this.end();
      this.follow(edge);
    }
  }
}
