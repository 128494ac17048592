import { expect, it } from "vitest";
import { printModule } from "../../src/ir/index.ts";
import { moduleOf, optimise, PRODUCT, X86 } from "./ir-nests.ts";

it("leaves a nest that exhausts its budget as written, once its inner nest has been tried, and says so", () => {
  const { remarks, ir } = optimise(moduleOf(X86, PRODUCT), { budget: 10 });
  expect(remarks).toEqual([expect.stringMatching(/budget/), expect.stringMatching(/budget/)]);
  expect(ir).toBe(printModule(moduleOf(X86, PRODUCT)));
  expect(optimise(moduleOf(X86, PRODUCT)).remarks).toEqual([expect.stringMatching(/^loop nest optimised/)]);
});
