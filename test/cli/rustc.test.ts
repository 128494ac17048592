import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { unoptimisedIR } from "../../src/toolchain/unoptimised-ir.ts";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";

const PRODUCT = `#[inline(never)]
pub fn product(n: usize, c: &mut [f64], a: &[f64]) {
    for i in 0..n { for j in 0..n { for k in 0..n { c[i * n + j] += a[i * n + k] * a[k * n + j]; } } }
}
`;
/** With an argument, the result is one element too short. */
const mainCalling = (product) => `fn main() {
    let unused = 1;
    let a: Vec<f64> = (0..99 * 99).map(|i| 1.0 / (i + 1) as f64).collect();
    let mut c = vec![0.0; a.len() + 1 - std::env::args().count()];
    ${product}(99, &mut c, &a);
    println!("{:x}", c.iter().fold(0u64, |h, x| h.rotate_left(7) ^ x.to_bits()));
    #[cfg(counted)]
    assert_eq!(unsafe { std::ptr::read_volatile(&raw const runs) }, 1);
}
`;
const FILES = {
  "product.rs": PRODUCT,
  "whole.rs": `${PRODUCT}#[no_mangle] static mut runs: u64 = 0;\n${mainCalling("product")}`,
  "main.rs": `extern crate product;\nextern "C" { static runs: u64; }\n${mainCalling("product::product")}`,
  "broken.rs": `${PRODUCT}fn main() { let x: u8 = ""; }`,
  "denied.rs": `#![deny(warnings)]\n${PRODUCT}${mainCalling("product")}`,
  "Cargo.toml": `[package]\nname = "app"\nversion = "0.1.0"\n[[bin]]\nname = "app"\npath = "main.rs"
[dependencies]\nproduct = { path = "product" }\n`,
  arguments: "-Copt-level=3\r\n-lw-count-runs=runs\r\n--cfg\r\ncounted\r\n",
};

describeWith(["rustc", "cargo", "clang-22"], "loopwright rustc", () => {
  const scratch = scratchFolder();
  const lwrustc = join(dirname(loopwright), "lwrustc.cjs");
  const project = () => projectIn(scratch, FILES);
  const words = (line) => line.split(" ");
  const COUNTED = words("-lw-fatal-errors @arguments");

  it("has rustc's warnings, dependencies, bits and panics, and leaves no other file", () => {
    const { succeed, attempt, read, temporaryFiles } = project();
    const observe = (compiler) => {
      const { stderr } = succeed([...compiler, "--emit=link,dep-info", "whole.rs"]);
      const { status, stderr: panic } = attempt(["./whole", "short"]);
      const warning = /^warning: unused variable.*?\n\n/ms.exec(stderr)[0];
      return [warning, read("whole.d"), succeed(["./whole"]).stdout, status, panic.replace(/ \(\d+\)/, "")];
    };
    expect(observe([lwrustc, ...COUNTED])).toEqual(observe(["rustc", "-O"]));
    expect(temporaryFiles()).toEqual([]);
  });

  it("makes the same library every time, with bitcode for LTO", () => {
    const { succeed, read } = project();
    const build = () => {
      succeed([lwrustc, ...COUNTED, "--crate-type=lib", "product.rs"]);
      return read("libproduct.rlib");
    };
    expect(new Set([build(), build()]).size).toBe(1);
    for (const lto of ["off", "thin"]) {
      succeed(words(`rustc -O -Clto=${lto} --cfg counted --extern product=libproduct.rlib main.rs`));
      succeed(["./main"]);
    }
  });

  it.each([
    "-V",
    "-O broken.rs",
    "-O denied.rs",
    "-O - --crate-name ___ --print=file-names",
    "-O - --emit=asm=-",
    "-O --nonsense",
  ])("is rustc for %s", (line) => {
    const { attempt } = project();
    const options = { input: "fn main() {}" };
    expect(attempt([lwrustc, "rustc", ...words(line)], options)).toEqual(attempt(["rustc", ...words(line)], options));
  });

  it("optimises dependencies under cargo, which builds anew when the wrapper comes or goes", () => {
    const { succeed, folder } = project();
    mkdirSync(join(folder, "product"));
    const manifest = '[package]\nname = "product"\nversion = "0.1.0"\n[lib]\npath = "../product.rs"\n';
    writeFileSync(join(folder, "product/Cargo.toml"), manifest);
    const run = (env) => succeed(words("cargo run --release --offline"), { env });
    const plain = run({});
    const wrapped = run({ RUSTC_WRAPPER: lwrustc });
    expect(wrapped.stderr).toContain("Compiling product");
    expect(wrapped.stderr).not.toContain("jobserver");
    expect(wrapped.stdout).toBe(plain.stdout);
    expect(run({ RUSTC_WRAPPER: lwrustc }).stderr).not.toContain("Compiling");
    const counted = run({ RUSTC_WRAPPER: lwrustc, RUSTFLAGS: "-lw-count-runs=runs --cfg counted -Rpass=loopwright" });
    expect(counted.stderr).toMatch(/product.rs:3:\d+: remark: loop nest optimised/);
  });

  it("says which clang it lacks, and builds the crate as it is", () => {
    const { succeed, folder } = project();
    writeFileSync(join(folder, "clang-15"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    const { stderr } = succeed([lwrustc, ...words("-O --crate-type=lib product.rs")], {
      env: { LOOPWRIGHT_CLANG: "./clang-15" },
    });
    expect(stderr).toMatch(/^product.rs: warning: .* needs clang \d+ /);
  });

  it("gives a file's unoptimised IR, with its names", async () => {
    const [{ ir }] = await unoptimisedIR([join(project().folder, "whole.rs")]);
    expect(ir.toString()).toMatch(/DILocalVariable\(name: "k"/);
  });
});
