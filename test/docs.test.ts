import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { describe, expect, it } from "vitest";
import { projectIn } from "./helpers/commands.ts";
import { root, scratchFolder } from "./helpers/oracles.ts";

const pages = [
  ...readdirSync(root),
  ...readdirSync(join(root, "docs"), { recursive: true }).map((name) => join("docs", name)),
];
const examples = pages
  .filter((page) => page.endsWith(".md"))
  .flatMap((page) => {
    const text = readFileSync(join(root, page), "utf8");
    const lineOf = (offset) => text.slice(0, offset).split("\n").length;
    return [...text.matchAll(/^```ts\n(.*?)^```$/gms)].map((match) => ({
      place: `${page}:${lineOf(match.index)}`,
      code: match[1],
    }));
  });

describe("the manual's examples", () => {
  // They import the built package by its name, as a user's program would.
  const scratch = scratchFolder();
  mkdirSync(join(scratch, "node_modules"));
  symlinkSync(root, join(scratch, "node_modules", "loopwright"));
  symlinkSync(join(root, "node_modules", "@types"), join(scratch, "node_modules", "@types"));

  it.each(examples)("run: $place", ({ code }) => {
    const { attempt } = projectIn(scratch, { "example.mjs": transformSync(code, { loader: "ts" }).code });
    const { status, stderr } = attempt([process.execPath, "example.mjs"]);
    expect(status, stderr).toBe(0);
  });

  it("pass the type checker", () => {
    const files = Object.fromEntries(examples.map(({ place, code }) => [`${place.replace(/\W/g, "-")}.mts`, code]));
    // The types come from the source, so that this needs no build of the declarations.
    const paths = {
      loopwright: [join(root, "src/index.ts")],
      "loopwright/presburger": [join(root, "src/presburger.ts")],
    };
    const compilerOptions = { noEmit: true, rootDir: "/", paths };
    const config = { extends: join(root, "tsconfig.json"), compilerOptions, include: ["*.mts"] };
    const { attempt } = projectIn(scratch, { ...files, "tsconfig.json": JSON.stringify(config) });
    const { status, stdout } = attempt([join(root, "node_modules", ".bin", "tsc"), "-p", "."]);
    expect(status, stdout).toBe(0);
  });
});

it("has no link to a page or a heading that is not there", () => {
  const anchorsIn = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) => {
      const prose = readFileSync(join(root, page), "utf8")
        .replace(/^```.*?^```$/gms, "")
        .replace(/`[^`\n]*`/g, "");
      return [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
        const path = file ? join(root, page, "..", file) : join(root, page);
        return existsSync(path) && (anchor === undefined || anchorsIn(path).includes(anchor)) ? [] : `${page}: ${link}`;
      });
    });
  expect(broken).toEqual([]);
});
