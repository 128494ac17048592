import { expect, it } from "vitest";
import { parseModule } from "../../src/ir/index.ts";
import { describeMachine } from "../../src/target/machine.ts";
import { X86_PROCESSORS } from "../../src/target/x86.ts";
import { describeWith, run } from "../helpers/oracles.ts";

function machineOf(attributes: string, triple = "x86_64-unknown-linux-gnu") {
  const module = parseModule(`target triple = "${triple}"\ndefine void @f() ${attributes} { ret void }`);
  return describeMachine(module.getFunction("f"));
}

it.each([
  ['"target-cpu"="x86-64"', 128, false],
  ['"target-cpu"="haswell"', 256, true],
  ['"target-cpu"="x86-64" "target-features"="+avx2"', 256, false],
  ['"target-cpu"="znver4" "target-features"="-avx512f"', 256, true],
  ['"target-cpu"="znver4" "target-features"="-sse4.2"', 128, false],
  ['"target-features"="-sse"', 0, false],
])("%s has vectors of %i bits, and fuses: %s", (attributes, vectorBits, fusesMultiplyAdd) => {
  expect(machineOf(attributes)).toMatchObject({ vectorBits, fusesMultiplyAdd });
});

it("takes WebAssembly for our own back end's unless a front end of LLVM's has named its features", () => {
  const features = '"target-features"="+simd128"';
  expect(machineOf("", "wasm32-unknown-unknown").slackBytes).toBe(16);
  expect(machineOf(features, "wasm32-loopwright-unknown").slackBytes).toBe(16);
  expect(machineOf(features, "wasm32-unknown-unknown")).toMatchObject({ vectorBits: 128, slackBytes: 0 });
});

describeWith(["clang-22"], "the table of x86 processors", () => {
  it("agrees with the features that clang gives each", () => {
    const names = [...X86_PROCESSORS.keys()].filter(
      (name) => !["pentium4", "pentium-m", "prescott", "yonah"].includes(name),
    );
    const input = names.map((name, at) => `__attribute__((target("arch=${name}"))) void f${at}(void) {}`).join("\n");
    const flags = ["--target=x86_64-linux-gnu", "-Werror", "-xc", "-S", "-emit-llvm", "-", "-o", "-"];
    const { functions } = parseModule(run("clang-22", flags, { input }));
    for (const [at, name] of names.entries()) {
      const features = functions[at].attributes.string("target-features");
      const { l1Bytes, l2Bytes, automaticVectorBits, ...expected } = machineOf(`"target-features"="${features}"`);
      expect(machineOf(`"target-cpu"="${name}"`), name).toMatchObject(expected);
    }
  });
});
