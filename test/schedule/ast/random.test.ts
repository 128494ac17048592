import { expect, it } from "vitest";
import { generateAst } from "../../../src/schedule/ast/generate.ts";
import { parseScheduleTree } from "../../../src/schedule/tree/parse.ts";
import { interpret, spell } from "./interpret.ts";
import { checkOrder } from "./order.ts";
import { Dice } from "./random.ts";
import { instancesOf, TreeMaker } from "./random-trees.ts";

const FIRST_SEED = Number(process.env.AST_SEED ?? 0);
const TREES = Number(process.env.AST_TREES ?? 200);

it("runs each instance of a random tree once, in the tree's order", () => {
  let instances = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + TREES; seed++) {
    const dice = new Dice(seed);
    const text = new TreeMaker(dice).tree();
    const tree = parseScheduleTree(text);
    const ast = generateAst(tree);
    for (let trial = 0; trial < 4; trial++) {
      const parameters = { n: BigInt(dice.between(-2, 6)), m: BigInt(dice.between(-2, 6)) };
      const label = `seed ${seed}, n = ${parameters.n}, m = ${parameters.m}\n${text}`;
      const trace = interpret(ast, parameters);
      expect(trace.map(spell).sort(), label).toEqual(instancesOf(tree.domain, parameters).map(spell).sort());
      expect(() => checkOrder(tree.child, parameters, trace), label).not.toThrow();
      instances += trace.length;
    }
  }
  expect(instances).toBeGreaterThan(10 * TREES);
}, 600_000);

it("has an order check that rejects the wrong order", () => {
  const tree = parseScheduleTree('domain: "{ S[i] : 0 <= i < 3 }"\nchild:\n  schedule: "[{ S[i] -> [-i] }]"');
  const trace = interpret(generateAst(tree), {});
  expect(() => checkOrder(tree.child, {}, trace.toReversed())).toThrow("runs too late");
});
