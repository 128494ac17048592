/** `loopwright tune` and `loopwright build`, as users run them. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { transformSync } from "esbuild";
import { beforeAll, describe, expect, it } from "vitest";
import { parseRecord } from "../../src/js/build/record.ts";
import { Builder } from "../../src/tools/builder.ts";
import { root, scratchFolder } from "../helpers/oracles.ts";
import { COUNT_INSTANCES, Project, TSX } from "./project.ts";

const scratch = scratchFolder();

const HELPER = "const SHIFT = 2;\nexport const shifted = (x) => x + SHIFT;";
const MAIN = `import { shifted } from "./helper.mjs";
function total(a, rounds) {
  "use kernel";
  let sum = 0;
  for (let r = 0; r < rounds; r++) for (let i = 0; i < a.length; i++) sum += shifted(a[i]);
  return sum;
}
${COUNT_INSTANCES}
const [, , Type = "Float64Array"] = process.argv;
const a = new globalThis[Type](100_000).fill(1);
for (let call = 0; call < 3; call++) console.log(total(a, 200));
if (process.argv[2]) console.log(globalThis.instances);`;
const sums = (sum, instances) => [sum, sum, sum, instances, ""].join("\n");

describe("a recorded program", () => {
  const project = new Project(scratch, { "main.mjs": MAIN, "helper.mjs": HELPER });
  const build = () => project.loopwright("build", "main.mjs", "-o", "out/main.mjs");
  const output = () => readFileSync(project.path("out/main.mjs"), "utf8");
  beforeAll(() => {
    const { status, stdout, stderr } = project.loopwright("tune", "--", process.execPath, "main.mjs");
    expect([status, stdout + stderr]).toEqual([0, expect.stringMatching(/sizes: a.length = 100000, rounds = 200/)]);
    expect(build()).toMatchObject({ status: 0, stderr: "" });
    rmSync(project.path("node_modules"), { recursive: true });
  });

  it("has a small record, with no path of this machine", () => {
    const text = readFileSync(project.path("loopwright-kernels.json"), "utf8");
    expect(parseRecord(text, "record")["main.mjs#total"].calls).toMatchObject([
      { args: [{ type: "Float64Array", length: 100_000 }, 200], names: { shifted: { id: "helper.mjs#shifted" } } },
    ]);
    expect(text.length).toBeLessThan(1000);
  });

  it("runs compiled with nothing installed, minified too, and as written for other types", () => {
    project.write({ "out/small.mjs": transformSync(output(), { minify: true }).code });
    expect(project.node("out/small.mjs", "Float64Array").stdout).toBe(sums(6e7, 1));
    expect(project.node("out/main.mjs", "Int8Array").stdout).toBe(sums(6e7, 0));
    expect(JSON.parse(readFileSync(project.path("out/main.mjs.map"), "utf8")).sources).toContain("../main.mjs");
  });

  it("is built the same again, and follows an edit that the record has not seen", () => {
    const before = output();
    rmSync(project.path("cache"), { recursive: true });
    build();
    expect(output()).toBe(before);
    project.write({ "helper.mjs": HELPER.replace("2", "3").replace("+", "*") });
    project.write({ "main.mjs": MAIN.replace("fill(1)", "fill(2)") });
    build();
    expect(project.node("out/main.mjs", "Float64Array").stdout).toBe(sums(1.2e8, 1));
  });

  it("keeps the last output when the record is malformed, and never writes over a source", () => {
    expect(project.loopwright("build", "main.mjs", "-o", "helper.mjs").stderr).toMatch(/would be lost/);
    project.write({ "loopwright-kernels.json": '{ "version": 1,\n "kernels": [] }' });
    expect(build()).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/kernels\.json:2:13: error: expected an object/),
    });
    expect(existsSync(project.path("out/main.mjs"))).toBe(true);
  });
});

it.each([
  ["{", /1:2: error: this is not JSON/],
  ['{ "version": 2 }', /1:14: error: expected a record of version 1/],
  [
    '{"version":1,"kernels":{"a.js#f":{"timings":[],"calls":[{"args":[{"type":"Float64Array","length":-1}]}]}}}',
    /1:98: .*whole number/,
  ],
  ['{"version":1,"kernels":{"a.js#f":{"timings":[],"calls":[{"args":[{"tipe":1}]}]}}}', /expected no "tipe"/],
])("locates the fault in the record %s", (text, message) => {
  expect(() => parseRecord(text, "record.json")).toThrow(message);
});

describe("with no record", () => {
  const LOOP = '"use kernel"; for (let i = 0; i < n; i++) a[i] *= k;';
  const warningsFor = (text, name = "a.ts") => new Builder({}).transform(text, join(scratch, name)).warnings;

  it.each([
    ["annotations", `function f(a: Float32Array<ArrayBuffer>, n: number, k = 2) { ${LOOP} }`],
    [
      "an interface",
      `interface S { n: number }\ninterface T extends S { a: Int16Array }\nconst k = 2 * 3;\nconst f = ({ a, n }: T) => { ${LOOP} }`,
    ],
    ["a closure's parameter", `const make = (k: number) => (a: Float64Array | Uint8Array, n: number) => { ${LOOP} }`],
  ])("takes types from %s", (_, text) => expect(warningsFor(text)).toEqual([]));

  it("takes them from JSDoc, and runs compiled", () => {
    const project = new Project(scratch, {
      "main.cjs": `/**
       * @param {Float64Array} a
       * @param {number} n the length
       * @param {number} k
       */
      exports.f = function (a, n, k) { ${LOOP} };
      ${COUNT_INSTANCES}
      const a = new Float64Array(1e6).fill(1);
      for (let call = 0; call < 5000 && !globalThis.instances; call++) exports.f(a, a.length, -1);
      console.log(globalThis.instances, Math.abs(a[999_999]));`,
    });
    expect(project.loopwright("build", "main.cjs", "-o", "out.cjs").stderr).toBe("");
    expect(project.node("out.cjs").stdout).toBe("1 1\n");
    expect(project.loopwright("build", "main.cjs", "-o", "out.mjs")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/is CommonJS/),
    });
  });

  it("takes them from a class, whose methods and private members it uses once minified", () => {
    const project = new Project(scratch, {
      "main.ts": `class Grid {
        #cells: Float64Array;
        constructor(n: number) { this.#cells = new Float64Array(n); }
        get size(): number { return this.#cells.length; }
        #bent(x: number) { return isNaN(x) ? 0 : x / 2; }
        plus(k: number): Grid {
          "use kernel";
          const out = new Grid(this.size);
          for (let i = 0; i < this.size; i++) out.#cells[i] = this.#bent(this.#cells[i] + k);
          return out;
        }
        last() { return this.#cells.at(-1); }
      }
      ${COUNT_INSTANCES}
      let sum = new Grid(1e6).plus(3);
      for (let call = 0; call < 500 && !globalThis.instances; call++) sum = new Grid(1e6).plus(3);
      console.log(globalThis.instances, sum.last(), sum.constructor === Grid);`,
    });
    expect(project.loopwright("build", "main.ts", "-o", "out.mjs").stderr).toBe("");
    project.write({
      "small.mjs": transformSync(readFileSync(project.path("out.mjs")), { minify: true, format: "esm" }).code,
    });
    expect(project.node("small.mjs").stdout).toBe("1 1.5 true\n");
  });

  it("takes them where the record is of what tsx made of the source, and keeps its timings", () => {
    const project = new Project(scratch, {
      "gain.ts": "export const GAIN = 3;",
      "main.ts": `import { GAIN } from "./gain";
        const f = (a: Float64Array) => { "use kernel"; for (let i = 0; i < a.length; i++) a[i] = GAIN * i; };
        f(new Float64Array(5000));`,
    });
    project.loopwright("tune", "--", process.execPath, "--import", TSX, "main.ts");
    expect(project.loopwright("build", "main.ts", "-o", "out.mjs").stderr).toBe("");
    expect(readFileSync(project.path("out.mjs"), "utf8")).toMatch(/"times": \[\[\d/);
  });

  it("says what it needs", () => {
    expect(warningsFor(`\nfunction f(a, n, k = 1) { ${LOOP} }`, "a.js")).toEqual([
      expect.stringMatching(/a\.js:2: warning: f runs as it is: it needs the type of `a`, `n`.*loopwright tune/),
    ]);
  });
});

it("ships a runtime of at most 15 KB", () => {
  const { code } = transformSync(readFileSync(join(root, "dist/runtime.js")), { minify: true });
  expect(gzipSync(code).length).toBeLessThanOrEqual(15_000);
});
