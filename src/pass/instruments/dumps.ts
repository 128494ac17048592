/** `-print-before`, `-print-after` and `-print-changed`. */
import { printFunction, printModule } from "../../ir/index.ts";
import type { Instrumentation, Site } from "../instrumentation.ts";

export interface DumpOptions {
  /** The names of passes, or "all". */
  readonly before?: readonly string[] | "all" | undefined;
  readonly after?: readonly string[] | "all" | undefined;
  /** After every pass that says it changed something. */
  readonly changed?: boolean | undefined;
  /** Print only these functions. */
  readonly functions?: readonly string[] | undefined;
}

/** The module for a module pass, and the whole function for any other. */
export function printSite({ module, fn }: Site): string {
  if (fn === undefined) return printModule(module);
  return fn.parent === null ? "; the function was erased\n" : printFunction(fn);
}

export function dumpIR(
  { before, after, changed, functions }: DumpOptions,
  write: (text: string) => void,
): Instrumentation {
  const selects = (names: DumpOptions["before"], name: string): boolean =>
    names === "all" || (names ?? []).some((each) => name === each || name.startsWith(`${each}<`));
  const dump = (when: string, name: string, site: Site): void => {
    const chosen =
      functions && (site.fn ? [site.fn] : site.module.functions).filter((fn) => functions.includes(fn.name));
    if (chosen?.length === 0) return;
    const text = chosen && !site.fn ? chosen.map((fn) => printFunction(fn)).join("\n") : printSite(site);
    write(`; *** IR Dump ${when} ${name} on ${site.describe()} ***\n${text}`);
  };
  return {
    beforePass({ pass }, site): void {
      if (selects(before, pass.name)) dump("Before", pass.name, site);
    },
    afterPass({ pass }, site, didChange): void {
      if (selects(after, pass.name) || (changed && didChange)) dump("After", pass.name, site);
    },
  };
}
