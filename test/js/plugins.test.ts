import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { context, build as esbuild } from "esbuild";
import type { Browser } from "playwright-core";
import { rollup } from "rollup";
import { minify } from "terser";
import * as vite from "vite";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import webpack from "webpack";
import { CHROMIUM, FIREFOX, launchChromium, openInFirefox } from "../helpers/browsers.ts";
import { describeWith, root, scratchFolder } from "../helpers/oracles.ts";
import { COUNT_INSTANCES, Project } from "./project.ts";

const scratch = scratchFolder();
const pluginFor = async (name) => (await import(join(root, `dist/${name}.js`))).default();

const kernelOf = (gain) => `import { bend } from "./bend.js";
${COUNT_INSTANCES}
/** @param {Float64Array} a */
function shape(a) {
  "use kernel";
  for (let i = 0; i < a.length; i++) a[i] = bend(i) * ${gain};
}
export function trial() {
  const a = new Float64Array(200_000);
  for (const end = Date.now() + 2000; !globalThis.instances && Date.now() < end; ) shape(a);
  return { instances: globalThis.instances, same: a.every((value, i) => value === bend(i) * ${gain}), gain: ${gain} };
}`;

const FILES = {
  "package.json": '{ "type": "module" }',
  "bend.js": "const SCALE = 1e-5;\nexport const bend = (x) => Math.exp(x * SCALE);",
  "kernel.js": kernelOf(3),
  "main.js":
    'import { trial } from "./kernel.js"; fetch("/report", { method: "POST", body: JSON.stringify(trial()) });',
  "worker.js": 'import { trial } from "./kernel.js"; postMessage(trial());',
  "threaded.js": `new Worker(new URL("./worker.js", import.meta.url), { type: "module" }).onmessage = ({ data }) => {
    window.report = data; fetch("/report", { method: "POST", body: JSON.stringify(data) }); };`,
  "index.html": '<script type="module" src="./threaded.js"></script>',
};

/** Each writes minified code to `dist`. */
const BUILDS = {
  vite: async ({ folder }) => vite.build({ root: folder, plugins: [await pluginFor("vite")], logLevel: "error" }),
  esbuild: async (project) =>
    esbuild({
      entryPoints: [project.path("main.js")],
      outdir: project.path("dist"),
      bundle: true,
      minify: true,
      plugins: [await pluginFor("esbuild")],
    }),
  async rollup(project) {
    const minifier = { name: "minifier", transform: async (code) => (await minify(code, { module: true })).code };
    const bundle = await rollup({ input: project.path("main.js"), plugins: [minifier, await pluginFor("rollup")] });
    await bundle.write({ dir: project.path("dist") });
  },
  async webpack(project) {
    const options = {
      mode: "production",
      context: project.folder,
      entry: "./main.js",
      output: { path: project.path("dist") },
      plugins: [await pluginFor("webpack")],
    };
    const stats = await new Promise((resolve, reject) =>
      webpack(options, (error, stats) => (error ? reject(error) : resolve(stats))),
    );
    expect([stats.hasErrors(), stats.hasWarnings()], stats.toString()).toEqual([false, false]);
  },
};

const apps = new Map();
async function appFrom(bundler) {
  if (apps.has(bundler)) return apps.get(bundler);
  const project = new Project(scratch, FILES);
  await BUILDS[bundler](project);
  if (bundler !== "vite") project.write({ "dist/index.html": '<script type="module" src="main.js"></script>' });
  return apps.set(bundler, project).get(bundler);
}

/** What the app reports once `open` has been given its address. */
function reportOf(project, open, headers = {}) {
  return new Promise((resolve, reject) => {
    const server = createServer(async (request, response) => {
      if (request.url === "/report") resolve(await new Response(request).json());
      const file = project.path(`dist/${request.url}`);
      response.writeHead(200, { ...headers, "content-type": file.endsWith(".js") ? "text/javascript" : "text/html" });
      response.end(existsSync(file) ? readFileSync(file) : "");
    });
    onTestFinished(() => void server.close());
    server.listen(0, "127.0.0.1", () => open(`http://127.0.0.1:${server.address().port}/index.html`).catch(reject));
  });
}

describeWith([CHROMIUM], "in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
  const open = async (url) => (await browser.newPage()).goto(url);

  it.each(Object.keys(BUILDS))("an app from %s runs its kernel compiled", async (bundler) => {
    expect(await reportOf(await appFrom(bundler), open)).toEqual({ instances: 1, same: true, gain: 3 });
  });

  it("runs the function under a policy that forbids WebAssembly", async () => {
    const policy = { "content-security-policy": "script-src 'self'" };
    expect(await reportOf(await appFrom("esbuild"), open, policy)).toMatchObject({ instances: 0, same: true });
  });

  it("kernel() compiles in a worker that Vite has bundled, while the function runs", async () => {
    const project = new Project(scratch, {
      "index.html": '<script type="module" src="./main.js"></script>',
      "main.js": `import { kernel } from "loopwright";
        let replies = 0;
        window.Worker = class extends Worker { counter = this.addEventListener("message", () => replies++); };
        const triple = kernel((a) => { for (let i = 0; i < a.length; i++) a[i] = 3 * i; });
        const a = new Int32Array(1e6);
        while (!/being compiled/.test(triple.lastCall?.reason)) triple(a);
        const before = replies;
        await triple.prepare(a);
        triple(a.fill(0));
        fetch("/report", { method: "POST", body: JSON.stringify([before, replies, triple.lastCall.compiled, a[9]]) });`,
    });
    await vite.build({ root: project.folder, logLevel: "error" });
    expect(await reportOf(project, open)).toEqual([0, 1, true, 27]);
  });

  it("follows edits under Vite's development server", async () => {
    const project = new Project(scratch, FILES);
    const server = await vite.createServer({
      root: project.folder,
      plugins: [await pluginFor("vite")],
      logLevel: "error",
      server: { host: "127.0.0.1", port: 0, fs: { allow: [project.folder, root] } },
    });
    onTestFinished(() => server.close());
    await server.listen();
    const page = await browser.newPage();
    const report = () =>
      page
        .goto(server.resolvedUrls.local[0])
        .then(async () => (await page.waitForFunction("window.report")).jsonValue());
    expect(await report()).toEqual({ instances: 1, same: true, gain: 3 });
    project.write({ "kernel.js": kernelOf(4) });
    await expect.poll(report, { timeout: 60_000 }).toEqual({ instances: 1, same: true, gain: 4 });
  });
});

describeWith([FIREFOX], "in Firefox", () => {
  it("an app runs its kernel compiled, with that engine's Math", async () => {
    const project = await appFrom("vite");
    let close = () => {};
    onTestFinished(() => close());
    const open = async (url) => {
      close = openInFirefox(url, project.path("profile"));
    };
    expect(await reportOf(project, open)).toEqual({ instances: 1, same: true, gain: 3 });
  });
});

it("has esbuild's watcher build again when a broken record is mended", async () => {
  const project = new Project(scratch, { "main.js": "console.log(1);", "loopwright-kernels.json": "{" });
  const errors = [];
  const counter = {
    name: "counter",
    setup: (build) => build.onEnd((result) => void errors.push(result.errors.length)),
  };
  const plugins = [await pluginFor("esbuild"), counter];
  const watcher = await context({ entryPoints: [project.path("main.js")], write: false, logLevel: "silent", plugins });
  onTestFinished(() => watcher.dispose());
  await watcher.watch();
  await expect.poll(() => errors, { timeout: 60_000 }).toEqual([1]);
  project.write({ "loopwright-kernels.json": '{ "version": 1, "kernels": {} }' });
  await expect.poll(() => errors.at(-1), { timeout: 60_000 }).toBe(0);
});

it("records under Vitest, and runs what was recorded there", () => {
  const project = new Project(scratch, {
    ...FILES,
    "kernel.js": kernelOf(3).replace("@param", ""),
    "vitest.config.js":
      'import loopwright from "loopwright/vite"; export default { plugins: [loopwright()], test: { globals: true } };',
    "a.test.js": `import { trial } from "./kernel.js";
      it("runs", () => expect(trial()).toMatchObject({ same: true, instances: process.env.LOOPWRIGHT_ORIGINAL ? 0 : 1 }), 60_000);`,
  });
  const vitest = [join(root, "node_modules/vitest/vitest.mjs"), "run"];
  expect(project.loopwright("tune", "--", process.execPath, ...vitest).stderr).toMatch(/loopwright-kernels\.json/);
  expect(project.node(...vitest).stdout).toMatch(/1 passed/);
});
