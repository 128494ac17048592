/** Turns generated code into AST nodes. Neighbours share the tests that they have in common, or become `else`. */
import type { Code, Loop } from "./code.ts";
import { Context, commonRows, type Rows } from "./constraints.ts";
import type { AstNode, ForNode } from "./nodes.ts";
import { Speller } from "./speller.ts";

function block(children: readonly AstNode[]): AstNode {
  return children.length === 1 ? children[0] : { kind: "block", children };
}

class AstEmitter {
  constructor(private readonly prefix: string) {}

  sequence(codes: readonly Code[], speller: Speller): AstNode[] {
    const untested = codes.map(({ guard }) => guard.rows.filter((row) => !speller.context.plainlyImplies(row)));
    const nodes: AstNode[] = [];
    for (let start = 0; start < codes.length; ) {
      const { guard, action } = codes[start];
      const { rows, end } = sharedTest(untested, start);
      if (rows.length === 0 || (end === start + 1 && guard.cases.length > 0)) {
        const body = this.action(action, speller.knowing(rows));
        if (guard.cases.length === 0) nodes.push(...body);
        else {
          const condition = speller.condition({ rows, cases: guard.cases });
          nodes.push({ kind: "if", condition, body: block(body), otherwise: undefined });
        }
        start++;
        continue;
      }
      const opposite = speller.knowing([rows[0].complement()]);
      let stop = end;
      while (rows.length === 1 && stop < codes.length && excludes(untested[stop], rows)) stop++;
      nodes.push({
        kind: "if",
        condition: speller.condition({ rows, cases: [] }),
        body: block(this.sequence(codes.slice(start, end), speller.knowing(rows))),
        otherwise: stop > end ? block(this.sequence(codes.slice(end, stop), opposite)) : undefined,
      });
      start = stop;
    }
    return nodes;
  }

  private action(action: Code["action"], speller: Speller): AstNode[] {
    switch (action.kind) {
      case "call":
        return [{ ...action, counters: action.counters.map((counter) => speller.value(counter)) }];
      case "mark":
        return [{ ...action, body: block(this.sequence(action.body, speller)) }];
      case "assume":
        return this.sequence(action.body, speller.knowing(action.cases.length === 0 ? [] : commonRows(action.cases)));
      case "loop":
        return [this.loop(action, speller)];
    }
  }

  private loop(loop: Loop, speller: Speller): ForNode {
    const { member } = loop;
    const depth = loop.variable.level;
    const iterator = `${this.prefix}${depth}`;
    return {
      kind: "for",
      iterator,
      lower: speller.lower(loop),
      upper: speller.upper(loop),
      step: BigInt(loop.stride.step),
      body: block(this.sequence(loop.body, speller.inside(loop, iterator))),
      depth,
      schedule: member?.schedule,
      parallel: member?.coincident ?? false,
      reduction: member?.reduction ?? false,
      tag: member?.tag,
    };
  }
}

/** The longest run of guards from `start` on with a test in common, and that test. */
function sharedTest(guards: readonly Rows[], start: number): { rows: Rows; end: number } {
  let rows = guards[start];
  let end = start + 1;
  for (; end < guards.length; end++) {
    const narrower = commonRows([rows, guards[end]]);
    if (narrower.length === 0) break;
    rows = narrower;
  }
  return { rows, end };
}

function excludes(guard: Rows, [row]: Rows): boolean {
  return Context.universe().with(guard).plainlyImplies(row.complement());
}

/** Iterators are named `prefix` and their depth. */
export function emit(codes: readonly Code[], prefix: string): AstNode {
  return block(new AstEmitter(prefix).sequence(codes, new Speller(Context.universe())));
}
