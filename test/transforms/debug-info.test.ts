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
});
