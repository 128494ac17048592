import { expect, it } from "vitest";
import { describeWith, run } from "../helpers/oracles.ts";
import { transform, unoptimisedIR } from "./support.ts";

describeWith(["clang-15", "clang-22", "opt-22"], "debug information", () => {
  it.for(["clang-15", "clang-22"])("from %s: a flattened branch leaves no variable with its old value", (clang) => {
    const source = "int f(int c, int x) { int seen = 41; if (c) { seen = 42; x++; } return x; }";
    const output = transform(unoptimisedIR(clang, ["-g", "-xc", "-"], source), "mem2reg,simplifycfg");
    expect(output).toContain("select");
    const [, seen] = /(!\d+) = !DILocalVariable\(name: "seen"/.exec(output) ?? [];
    const values = [...output.matchAll(/dbg.value\((?:metadata )?i32 (\S+), (?:metadata )?(!\d+)/g)];
    expect(values.filter((match) => match[2] === seen).map((match) => match[1])).toEqual(["41", "poison"]);
    // Faulty debug information would be stripped.
    expect(run("opt-22", ["-S"], { input: output })).toContain("#dbg_value(i32 41");
  });

  it.for(["clang-15", "clang-22"])("from %s: it does not double with each level of inlined helpers", (clang) => {
    const helpers = Array.from(
      { length: 14 },
      (_, at) => `static float h${at + 1}(float x) { return h${at}(x) + h${at}(x * 0.5f); }`,
    );
    const source = `static float h0(float x) { return x * x + 1; } ${helpers.join("\n")}
      void deep(int n, float *a) { for (int i = 0; i < n; i++) a[i] = h14(a[i]); }
      void shallow(int n, float *a) { for (int i = 0; i < n; i++) a[i] = h3(a[i]); }`;
    const output = transform(unoptimisedIR(clang, ["-g", "-xc", "-"], source), "canonicalise-loops");
    const [deep, shallow] = ["deep", "shallow"].map((name) => output.split(`@${name}(`)[1].split("\n}")[0]);
    const records = (body: string) => body.match(/dbg.value\((metadata )?float/g)?.length ?? 0;
    expect(deep).not.toContain("@h");
    expect(records(deep)).toBeLessThan(2000);
    // One for the parameter of each of the 15 calls.
    expect(records(shallow)).toBe(15);
    expect(run("opt-22", ["-S"], { input: output })).toContain("#dbg_value(float");
  });
});
