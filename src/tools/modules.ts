/** The project's modules, as a build reads them to find the helpers and types of a kernel. */
import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Importer } from "../js/build/declarations.ts";
import { type FunctionSite, Survey } from "../js/transform/survey.ts";
import { splitId } from "./records.ts";

const ENDINGS = ["", ".ts", ".tsx", ".js", ".mjs", ".jsx", "/index.ts", "/index.js"];

export class Modules {
  /** All that has been read, or looked for. */
  readonly surveys: Map<string, Survey | undefined> = new Map();

  constructor(first: Survey) {
    this.surveys.set(first.file, first);
  }

  private read(file: string): Survey | undefined {
    if (!this.surveys.has(file))
      try {
        this.surveys.set(file, new Survey(readFileSync(file, "utf8"), file));
      } catch {
        // If it is still part of the program, the bundler will say what is wrong with it.
        this.surveys.set(file, undefined);
      }
    return this.surveys.get(file);
  }

  readonly importer: Importer = (specifier, from) => {
    if (!specifier.startsWith(".")) return undefined;
    const path = resolve(dirname(from.file), specifier);
    const candidates = [...ENDINGS.map((ending) => path + ending), path.replace(/js(x?)$/, "ts$1")];
    const file = candidates.find((candidate) => statSync(candidate, { throwIfNoEntry: false })?.isFile());
    return file === undefined ? undefined : this.read(realpathSync(file));
  };

  siteOf(id: string): { readonly site: FunctionSite; readonly survey: Survey } | undefined {
    const [file, path] = splitId(id);
    const survey = this.read(file);
    const site = survey?.sites.find((one) => `#${one.path}` === path);
    return survey && site && { site, survey };
  }
}
