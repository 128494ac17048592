// A user's program, which scripts/check-package.mjs compiles and runs against the installed package.
import { compile, kernel, type Module, parseModule } from "loopwright";
import { generateAst, IntegerSet, parseScheduleTree, printC } from "loopwright/presburger";

function check(what: string, holds: boolean): void {
  if (!holds) throw new Error(`${what} does not work`);
}

const module: Module = parseModule("define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}");
check("compile", compile<{ twice(x: number): number }>(module).exports.twice(21) === 42);

function scale(values: Float64Array, factor: number): void {
  for (let i = 0; i < values.length; i++) values[i] *= factor;
}
const values = new Float64Array(1000).fill(2);
kernel(scale, { strict: true })(values, 21);
check("kernel", values[999] === 42);

check("IntegerSet", IntegerSet.parse("{ [i] : 2i = 1 }").isEmpty());
const tree = parseScheduleTree('domain: "{ S[i] : 0 <= i < 9 }"\nchild:\n  schedule: "[{ S[i] -> [i] }]"\n');
check("generateAst", printC(generateAst(tree)).includes("for ("));

// @ts-expect-error This would pass if the types had decayed to `any`.
export const count: string = module.functions.length;
