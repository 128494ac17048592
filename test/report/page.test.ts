import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, root, scratchFolder } from "../helpers/oracles.ts";

describeWith(["clang-22", "/usr/bin/chromium"], "explain --html", () => {
  const scratch = scratchFolder();
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
  }, 60_000);
  afterAll(() => browser.close());

  async function open(name, text, options = {}) {
    const project = projectIn(scratch, { [name]: text });
    project.succeed([process.execPath, loopwright, "explain", "--all", name, "--html", "page.html"]);
    const page = await browser.newPage(options);
    const [faults, requests] = [[], []];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => faults.push(message.text()));
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(join(project.folder, "page.html")).href);
    expect([faults, requests.length]).toEqual([[], 1]);
    return page;
  }

  it("shows each nest with its pictures, filters them, and fits a narrow dark screen", async () => {
    const source = readFileSync(join(root, "test/report/mixed.c"), "utf8");
    const page = await open("a&<i>.c", source, { colorScheme: "dark", viewport: { width: 360, height: 700 } });
    expect(await page.textContent("h1")).toBe("The loops of a&<i>.c");
    expect(await page.locator("article").count()).toBe(12);
    expect(await page.textContent("#nest1 pre")).toContain('printf("é<b>%f</b> "');
    expect(await page.textContent("#nest1 mark")).toBe("printf");
    await page.click("#nest0 summary");
    await page.waitForSelector("#nest0 .tree");
    for (const picture of [".tree", ".space", ".flow .cluster"])
      expect(await page.locator(`#nest0 ${picture}`).first().isVisible()).toBe(true);
    // Each result of a product is a chain along k.
    const captions = await page.locator("#nest0 figcaption").allTextContents();
    expect(captions.at(-1)).toMatch(/ and k\. An arrow/);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(17, 21, 26)");
    await page.fill("form input", "END EARLY");
    expect(await page.locator("article:not([hidden]) h2").allTextContents()).toEqual(["find a&<i>.c:20"]);
  });

  it("leads to an inner nest, through a filter and after Back", async () => {
    const page = await open("mixed.c", readFileSync(join(root, "test/report/mixed.c"), "utf8"), {
      viewport: { width: 1280, height: 720 },
    });
    const visible = (selector) => page.locator(`${selector}:visible`).evaluateAll((all) => all.map(({ id }) => id));
    const top = async (id) => (await page.locator(id).boundingBox()).y;
    await page.click("nav a.optimised >> text=line 43");
    expect(await top("#nest6-1")).toBeCloseTo(56, -1);
    const marked = await page.locator("#nest6 .optimised > u").evaluateAll((all) => all.map((u) => u.dataset.line));
    expect(marked).toEqual(["43", "44"]);
    const cutOff = await page
      .locator("pre")
      .evaluateAll((all) => all.filter((pre) => pre.scrollWidth > pre.clientWidth));
    expect(cutOff).toEqual([]);

    await page.fill("form input", "44");
    expect([await visible("article"), await visible("section")]).toEqual([["nest6"], ["nest6-1"]]);
    await page.click("text=All of mixed.c");
    await page.click("pre a[href='#nest2']");
    expect(await top("#nest2")).toBeCloseTo(56, -1);

    await page.fill("form input", "logged");
    await page.click("text=↑ Top");
    const filtered = await visible("article");
    await page.goto("about:blank");
    await page.goBack();
    await expect.poll(() => page.inputValue("form input")).toBe("logged");
    await expect.poll(() => visible("article")).toEqual(filtered);
    expect(filtered.length).toBeLessThan(12);
  });

  it("keeps the names of IR as text, in graphs too", async () => {
    const name = "</svg><img src=x>&lt;";
    const ir = `define void @"${name}"(i1 %c) {\n  br label %"${name}"\n"${name}":\n  br i1 %c, label %"${name}", label %done\ndone:\n  ret void\n}\n`;
    const page = await open("names.ll", ir);
    expect(await page.locator("img").count()).toBe(0);
    expect(await page.textContent("h2")).toContain(name);
    expect(await page.textContent(".flow")).toContain(name);
  });
});
