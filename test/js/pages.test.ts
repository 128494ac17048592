/** The image filter and the playground. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { build, preview } from "vite";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { CHROMIUM, launchChromium } from "../helpers/browsers.ts";
import { describeWith, root, scratchFolder } from "../helpers/oracles.ts";

const outDir = scratchFolder();

describeWith([CHROMIUM], "in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  async function open(url) {
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    await page.goto(url);
    return { page, status: (hasText) => page.locator("output", { hasText }).textContent() };
  }

  it("the image filter gives the same pixels, keeps a picture's shape and opacity, and follows its controls", async () => {
    const config = { root: join(root, "examples/image-filter"), build: { outDir }, logLevel: "error" };
    await build(config);
    const server = await preview({ ...config, preview: { port: 0 } });
    onTestFinished(() => server.close());
    const { page, status } = await open(server.resolvedUrls.local[0]);
    await page.getByLabel("Radius").fill("2");
    expect(await status("Radius 2")).toMatch(/with the same pixels/);
    await page.goto("about:blank");
    await page.goBack();
    expect(await status("Radius ")).toContain(`Radius ${await page.getByLabel("Radius").inputValue()}:`);

    const upload = (name, buffer) =>
      page.getByLabel("Picture", { exact: true }).setInputFiles({ name, mimeType: "image/png", buffer });
    await upload("notes.png", Buffer.from("no picture"));
    expect(await status("notes.png")).toContain("is not a picture");
    const halfRed = await page.evaluate(() => {
      const context = Object.assign(document.createElement("canvas"), { width: 40, height: 90 }).getContext("2d");
      Object.assign(context, { fillStyle: "red" }).fillRect(0, 0, 40, 45);
      return context.canvas.toDataURL().split(",")[1];
    });
    await upload("red.png", Buffer.from(halfRed, "base64"));
    await status("Radius ");
    const [size, edge, below] = await page
      .locator("canvas")
      .evaluate((canvas) => [
        [canvas.width, canvas.height],
        ...[45, 89].map((y) => [...canvas.getContext("2d").getImageData(20, y, 1, 1).data]),
      ]);
    expect([size, edge.slice(0, 3), below[3]]).toEqual([[40, 90], [255, 0, 0], 0]);
  });

  it("the playground explains and times a kernel, and outlives a syntax error and an endless loop", async () => {
    const server = spawn(process.execPath, [join(root, "playground/serve.mjs")]);
    onTestFinished(() => void server.kill());
    const { page, status } = await open(/http\S+/.exec((await once(server.stdout, "data")).toString())[0]);
    expect(await status("With Loopwright")).toContain("The values are the same");
    expect(await page.locator("article").first().textContent()).toMatch(
      /line 4.*Optimised.*Iteration space.*The new loops/s,
    );
    const run = async (text) => {
      await page.getByLabel("Program").fill(text);
      await page.getByRole("button", { name: "Run" }).click();
    };
    await run("\nfunction (<b>");
    expect(await status("Line 2")).toContain("Unexpected token");
    await run('function main() { "use kernel"; for (;;); }');
    await status("Running");
    await page.getByRole("button", { name: "Stop" }).click();
    await status("Stopped");
    await run('function f(x) { "use kernel"; return x + Math.random(); }\nconst main = () => f(1);');
    expect(await status("With Loopwright")).toMatch(/values differ.*ran as written/s);
  });
});
