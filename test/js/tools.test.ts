/** Kernels as they reach users: through compilers and minifiers, and in a browser. */
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buildSync, transformSync } from "esbuild";
import type { Browser } from "playwright-core";
import { minify } from "terser";
import { afterAll, beforeAll, expect, it } from "vitest";
import { kernel } from "../../src/index.ts";
import { launchChromium } from "../helpers/browsers.ts";
import { describeWith, root, run, scratchFolder } from "../helpers/oracles.ts";
import { expectSame, ramp } from "./helpers.ts";

const PROGRAM = `
function make(wrap: any, LIMIT: number) {
  const weights = new Float32Array([0.25, 0.5, 0.25]);
  function clamp(value: number, low = 0) { return value < low ? low : value > LIMIT ? LIMIT : value; }
  return wrap(function smooth(out: Uint8ClampedArray, { width, data }: any, rows: number) {
    let least = Infinity, found = false;
    const square = (v: number) => v ** 2;
    for (let y = 0; y < rows; y++) {
      if (y === 3) continue;
      for (let x = 1; x < width - 1; x++) {
        let sum = 0;
        for (let k = -1; k <= 1; k++) sum += weights[k + 1] * data[y * width + x + k];
        if (sum < least) { least = sum; found = true; }
        if (sum > 9) out[y * width + x] = clamp(square(sum)); else out[y * width + x] = 1;
      }
    }
    if (!found) return undefined;
    return least;
  }, { strict: true, scope: () => ({ LIMIT, weights, clamp }) });
}`;

const scratch = scratchFolder();
const stripped = (options = {}) => transformSync(PROGRAM, { loader: "ts", ...options }).code;

function throughTsc() {
  writeFileSync(join(scratch, "program.ts"), PROGRAM);
  run(join(root, "node_modules/.bin/tsc"), ["program.ts", "--target", "es2015", "--noCheck"], { cwd: scratch });
  return readFileSync(join(scratch, "program.js"), "utf8");
}

it.each([
  ["tsc", throughTsc],
  ["esbuild --minify", () => stripped({ minify: true })],
  ["esbuild --keep-names", () => stripped({ keepNames: true })],
  ["esbuild --target=es2015", () => stripped({ target: "es2015" })],
  ["terser", async () => (await minify(stripped(), { compress: { passes: 2 } })).code],
])("compiles a function that has been through %s", async (_, transform) => {
  const make = new Function(`${await transform()}; return make;`)();
  const [fast, plain] = [make(kernel, 200), make((fn) => fn, 200)];
  const outcome = (fn, out = new Uint8ClampedArray(600)) => [
    fn(out, { width: 30, data: ramp(Int16Array, 600) }, 20),
    out,
  ];
  expectSame(outcome(fast), outcome(plain));
  expect(fast.lastCall.compiled).toBe(true);
});

let bundled: string | undefined;
function bundle() {
  const contents = 'export { kernel, Workspace } from "./dist/index.js"';
  bundled ??= buildSync({
    stdin: { contents, resolveDir: root },
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  }).outputFiles[0].text;
  return bundled;
}

const TRIAL = `
import { kernel, Workspace } from "/loopwright.js";
function mix(out, { width, height, data }) {
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width * 4; x++) out[y * width * 4 + x] = Math.sqrt(data[y * width * 4 + x]) * 9.5 + y;
}
export async function trial(isPrepared) {
  const image = new ImageData(Uint8ClampedArray.from({ length: 64 * 48 * 4 }, (_, i) => i % 251), 64);
  const actual = isPrepared ? new Workspace(1e5).array(Uint8ClampedArray, image.data.length) : new Uint8ClampedArray(image.data.length);
  const expected = new Uint8ClampedArray(image.data.length);
  const fast = kernel(mix, { strict: !isPrepared });
  if (isPrepared) await fast.prepare(actual, image);
  fast(actual, image);
  mix(expected, image);
  return { same: actual.every((value, i) => value === expected[i]), ...fast.lastCall };
}`;

describeWith(["/usr/bin/chromium"], "in Chromium", () => {
  const files = {
    "/trial.js": TRIAL,
    "/worker.js": 'import { trial } from "/trial.js"; postMessage(await trial(false));',
  };
  const server = createServer(({ url }, response) => {
    const script = url === "/loopwright.js" ? bundle() : files[url];
    if (url === "/locked") response.setHeader("content-security-policy", "script-src 'self'");
    response.setHeader("content-type", script ? "text/javascript" : "text/html");
    response.end(script ?? '<script type="module" src="/page.js"></script>');
  });
  files["/page.js"] = 'import { trial } from "/trial.js";  window.trial = trial; window.locked = trial(true);';
  let browser: Browser;
  beforeAll(async () => {
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    browser = await launchChromium();
  }, 120_000);
  afterAll(async () => {
    await browser?.close();
    server.close();
  });
  const evaluate = async (path, script) => {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}${path}`);
    return page.evaluate(script);
  };

  it("runs in a page, prepared or not, and in a worker", async () => {
    const worker =
      'new Promise((done) => { new Worker("/worker.js", { type: "module" }).onmessage = ({ data }) => done(data); })';
    const reports = await evaluate("/", `Promise.all([trial(false), trial(true), ${worker}])`);
    expect(reports).toMatchObject(Array(3).fill({ same: true, compiled: true, loops: [{ optimised: true }] }));
  });

  it("falls back under a content security policy", async () => {
    expect(await evaluate("/locked", "window.locked")).toMatchObject({
      same: true,
      compiled: false,
      reason: expect.stringMatching(/would not compile/),
    });
  });
});
