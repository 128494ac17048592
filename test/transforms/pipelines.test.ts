import { expect, it } from "vitest";
import { describeWith } from "../helpers/oracles.ts";
import { transform, unoptimisedIR } from "./support.ts";

const nest = (type: string, body: string) =>
  `void f(int n, int m, ${type} *a, ${type} *b) { for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) { ${body} } }`;

describeWith(["clang-15", "clang-22"], "the standard pipelines keep their word under -verify-each", () => {
  it.for([
    nest("float", "if (b[j * m + i] < 0) a[j * m + i] = 0; else b[j * m + i] = i;"),
    nest("int", "if (b[i * m + j] < a[j]) a[j] = b[i * m + j];"),
  ])("where the model has operations that the source has not: %s", (source) => {
    expect(transform(unoptimisedIR("clang-22", ["-xc", "-"], source), "default<O3>")).toContain("define");
  });

  it("where a discarded copy described variables", () => {
    const source = nest("int", "b[0] += a[b[0]];");
    const declaration = "declare void @llvm.dbg.value(metadata, metadata, metadata) nounwind\n";
    const ir = unoptimisedIR("clang-15", ["-g", "-xc", "-"], source) + declaration;
    expect(transform(ir, "loopwright")).toBe(transform(ir, ""));
  });
});
