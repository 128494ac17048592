/** Browsers round some of `Math` in other ways than Node. Each gets its own values, by a formula or by a call. */
import { createServer } from "node:http";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, it, onTestFinished } from "vitest";
import { CHROMIUM, FIREFOX, launchChromium, openInFirefox } from "../helpers/browsers.ts";
import { describeWith, root, scratchFolder } from "../helpers/oracles.ts";

const NAMES = ["exp", "log", "pow", "sin", "cos", "tanh", "hypot"];

const script = `
  import { kernel } from "./src/js/kernel.ts";
  const send = (value) => fetch("/" + encodeURIComponent(JSON.stringify(value)));
  onerror = (error) => send({ error });
  const [xs, ys] = [0.7311, 0.3179].map((step) => Float64Array.from({ length: 50_000 }, (_, at) => (at * step) % 9));
  const wrongOf = (name) => {
    const fn = new Function("xs", "ys", "return xs.map((x, i) => Math." + name + "(x, ys[i]));");
    const [actual, expected] = [kernel(fn, { strict: true })(xs, ys), fn(xs, ys)];
    return actual.filter((value, at) => !Object.is(value, expected[at])).length;
  };
  send(Object.fromEntries(${JSON.stringify(NAMES)}.map((name) => [name, wrongOf(name)])));`;

async function expectOwnValues(open) {
  const stdin = { contents: script, resolveDir: root };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false, logLevel: "error" });
  const server = createServer();
  onTestFinished(() => void server.close());
  const report = new Promise((resolve) =>
    server.on("request", ({ url }, response) => {
      if (url.startsWith("/%7B")) resolve(JSON.parse(decodeURIComponent(url.slice(1))));
      const isScript = url === "/main.js";
      response.setHeader("content-type", `text/${isScript ? "javascript" : "html"}; charset=utf-8`);
      response.end(isScript ? outputFiles[0].text : '<script type="module" src="/main.js"></script>');
    }),
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  await open(`http://127.0.0.1:${server.address().port}/`);
  expect(await report).toEqual(Object.fromEntries(NAMES.map((name) => [name, 0])));
}

describeWith([CHROMIUM], "in Chromium", () => {
  it("Math has the engine's values", () =>
    expectOwnValues(async (url) => {
      const browser = await launchChromium();
      onTestFinished(() => browser.close());
      await (await browser.newPage()).goto(url, { waitUntil: "commit" });
    }));
});

describeWith([FIREFOX], "in Firefox", () => {
  const folder = scratchFolder();

  it("Math has the engine's values", () =>
    expectOwnValues((url) => onTestFinished(openInFirefox(url, join(folder, "profile")))));
});
