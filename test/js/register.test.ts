/** The built package in processes of their own: the loader, the background thread and the cache. */
import { readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { scratchFolder } from "../helpers/oracles.ts";
import { COUNT_INSTANCES, Project, TSX } from "./project.ts";

const scratch = scratchFolder();
const REGISTER = ["--import", "loopwright/register"];

const program = (imports, type = "") => `${imports}
function total(a${type}) {
  "use kernel";
  if (a.length === 0) throw new Error("empty");
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += shifted(a[i]);
  return sum;
}
${COUNT_INSTANCES}
const a = new Float64Array(5000).fill(1);
// It never yields, so it is the calls themselves that must pick up the compiled code.
let [sum, calls] = [0, 0];
for (const end = Date.now() + 30_000; globalThis.instances === 0 && Date.now() < end; calls++) {
  sum = total(a);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
}
try { total(new Float64Array()); } catch (error) { console.log(sum, globalThis.instances, /main.\\w+:(\\d+)/.exec(error.stack)[1]); }`;

const HELPER = "const SHIFT = 2; function shifted(x) { return x + SHIFT; }";

it.each([
  ["an ES module", REGISTER, "main.mjs", program('import { shifted } from "./helper.mjs";').replaceAll("\n", "\r\n")],
  [
    "CommonJS under tsx",
    ["--import", TSX, ...REGISTER],
    "main.ts",
    program('import { shifted } from "./typed";', ": Float64Array"),
  ],
  ["CommonJS", REGISTER, "main.cjs", `\ufeff${program('const { shifted } = require("./helper.cjs");')}`],
  [
    "TypeScript under tsx",
    ["--import", TSX, ...REGISTER],
    "main.mts",
    program('import { shifted } from "./helper.mjs";', ": Float64Array"),
  ],
])("compiles %s in the background, and keeps its lines", (_, flags, name, text) => {
  const helpers = {
    "helper.mjs": `${HELPER} export { shifted };`,
    "typed.ts": `${HELPER} export { shifted };`,
    "helper.cjs": `${HELPER} exports.shifted = shifted;`,
  };
  const project = new Project(scratch, { [name]: text, ...helpers });
  expect(project.node(...flags, name)).toMatchObject({ stdout: "15000 1 4\n", stderr: "" });
});

it.skipIf(!process.features.typescript && !process.env.LOOPWRIGHT_TEST_NODE)(
  "compiles TypeScript that Node strips",
  () => {
    const project = new Project(scratch, {
      "main.cts": program(HELPER, ": Float64Array"),
      "main.mts": program(HELPER, ": Float64Array"),
    });
    for (const name of ["main.cts", "main.mts"]) expect(project.node(...REGISTER, name).stdout).toBe("15000 1 4\n");
  },
);

it("warns once of a function that cannot be compiled, with its place", async () => {
  const project = new Project(scratch, {
    "main.mjs": `export function noise(a) {
      "use kernel";
      for (let i = 0; i < a.length; i++)
        a[i] = Math.random();
    }
    for (const Type of [Float32Array, Float64Array, Float32Array]) noise(new Type(5000));`,
  });
  for (let run = 0; run < 2; run++) {
    expect(project.node(...REGISTER, "main.mjs").stderr).toMatch(
      /^[^\n]*main\.mjs:4: warning: noise runs as it is: [^\n]*random[^\n]*\n$/,
    );
    await project.cached();
  }
});

it("does not warn of a first call that only fills a table", async () => {
  const project = new Project(scratch, {
    "main.mjs": `const windows = {};
    function taper(a) {
      "use kernel";
      const w = (windows[a.length] ??= Float64Array.from(a, (_, i) => i));
      for (let r = 0; r < 200; r++) for (let i = 0; i < a.length; i++) a[i] += w[i];
    }
    const a = new Float64Array(50_000);
    taper(a), taper(a);`,
  });
  for (let run = 0; run < 2; run++) {
    expect(project.node(...REGISTER, "main.mjs")).toMatchObject({ status: 0, stderr: "" });
    expect(await project.cached()).toHaveLength(2);
  }
});

const SCALE = `import { kernel } from "loopwright";
const fast = kernel((a) => { for (let i = 0; i < a.length; i++) a[i] *= 2; return a[0]; });
const input = () => new Float64Array(100_000).fill(2);`;

it("takes the first call's code from the cache, unless that is damaged", () => {
  const project = new Project(scratch, {
    "fill.mjs": `${SCALE} console.log((await fast.prepare(input())).compiled);`,
    "use.mjs": `${SCALE} console.log(fast(input()), fast.lastCall.compiled);`,
  });
  expect(project.node("fill.mjs").stdout).toBe("true\n");
  expect(project.node("use.mjs").stdout).toBe("4 true\n");
  for (const name of readdirSync(project.path("cache"), { recursive: true })) {
    const file = project.path(`cache/${name}`);
    if (statSync(file).isFile() && !file.endsWith(".json")) truncateSync(file, statSync(file).size - 3);
  }
  expect(project.node("use.mjs")).toMatchObject({ stdout: "4 false\n", stderr: "" });
});

it("keeps no argument of a call in the cache", async () => {
  const project = new Project(scratch, {
    "main.mjs": `import { kernel } from "loopwright";
    const sum = kernel((a, text) => { for (let i = 0; i < a.length; i++) a[i] += text.charCodeAt(i % text.length); });
    console.log((await sum.prepare(new Float64Array(5000), "open sesame")).compiled);`,
  });
  expect(project.node("main.mjs").stdout).toBe("true\n");
  const files = await project.cached();
  const texts = files.map((file) => gunzipSync(readFileSync(project.path(`cache/kernels/${file}`))).toString());
  expect(texts.map((text) => text.includes("sesame"))).toEqual([false]);
});

it("compiles for a second call too, where the first has changed what it finds", async () => {
  const project = new Project(scratch, {
    "main.mjs": `const box = { a: new Float64Array(1e5), out: null, fill() {
        "use kernel";
        this.out = new Float64Array(8);
        for (let r = 0; r < 100; r++) for (let i = 0; i < this.a.length; i++) this.a[i] += r;
      } };
      box.fill(), box.fill();`,
  });
  expect(project.node(...REGISTER, "main.mjs").status).toBe(0);
  expect(await project.cached()).toHaveLength(2);
});

it("ends without waiting for its code, which the next run finds in the cache", async () => {
  const project = new Project(scratch, {
    "main.mjs": `${COUNT_INSTANCES}
      function scale(a) { "use kernel"; for (let i = 0; i < a.length; i++) a[i] *= 2; }
      scale(new Float64Array(5000));
      console.log(instances);
      process.exit();`,
  });
  expect(project.node(...REGISTER, "main.mjs").stdout).toBe("0\n");
  expect(await project.cached()).toHaveLength(1);
  expect(project.node(...REGISTER, "main.mjs").stdout).toBe("1\n");
});

it("runs the function, and has workspaces, where there is no WebAssembly", () => {
  const project = new Project(scratch, {
    "main.mjs": `${SCALE} import { Workspace } from "loopwright";
    const a = new Workspace(80_000).array(Float64Array, 10_000).fill(3);
    console.log((await fast.prepare(a)).compiled, fast(a));`,
  });
  expect(project.node("--jitless", "main.mjs").stdout).toBe("false 6\n");
});

it("compiles on one processor where the global timers are a page's, as under jsdom", () => {
  const project = new Project(scratch, {
    "main.mjs": `${SCALE} process.getBuiltinModule("os").availableParallelism = () => 1;
    globalThis.setInterval = globalThis.setTimeout = () => 1;
    console.log((await fast.prepare(input())).compiled);`,
  });
  expect(project.node("main.mjs").stdout).toBe("true\n");
});

it("asks only once for a memory that is refused", () => {
  const project = new Project(scratch, {
    "main.mjs": `${SCALE} let asked = 0;
    WebAssembly.Memory = class { constructor() { asked++; throw new RangeError("could not allocate"); } };
    const a = input();
    for (let after = 0; after < 100; after += asked) fast(a.fill(1, 0, 1));
    console.log(asked, a[0], fast.lastCall.reason);`,
  });
  expect(project.node("main.mjs").stdout).toMatch(/^1 2 .*could not allocate/);
});

it("leaves the engine's view of the program as it was: no buffer detached, no doubles boxed", () => {
  const project = new Project(scratch, {
    "main.mjs": `import { kernel } from "loopwright";
    WebAssembly.Memory.prototype.grow = new Proxy(WebAssembly.Memory.prototype.grow, {
      apply(grow, memory, args) { const pages = grow.apply(memory, args); console.log("grown"); return pages; },
    });
    const sum = kernel((rows, more) => {
      let s = more[1];
      for (let y = 0; y < rows.length; y++) for (let x = 0; x < rows[y].length; x++) s += rows[y][x];
      return s;
    }, { strict: true });
    const rows = Array.from({ length: 500 }, () => Array.from({ length: 500 }, () => 0.5));
    for (let call = 0; call < 3; call++) sum(rows, new Float64Array(5e6));
    console.log(%HasDoubleElements(rows[250]));`,
  });
  expect(project.node("--allow-natives-syntax", "--no-concurrent-recompilation", "main.mjs").stdout).toBe("true\n");
});
