/** An alias analysis's verdict on every pair of locations that a function loads or stores, as LLVM's `aa-eval` gives. */
import type { IRFunction } from "../../ir/index.ts";
import { localNames } from "../names.ts";
import { joinLines } from "../print.ts";
import { type AliasAnalysis, locationOf, type MemoryLocation } from "./alias-analysis.ts";

const VERDICTS = { no: "NoAlias", may: "MayAlias", partial: "PartialAlias", must: "MustAlias" };
/** The pairs grow with the square of this. */
const MAX_LOCATIONS = 500;

export function printAliases(analysis: AliasAnalysis, fn: IRFunction): string {
  const names = localNames(fn);
  const locations = new Map<string, MemoryLocation>();
  for (const access of fn.instructions) {
    if (access.opcode !== "load" && access.opcode !== "store") continue;
    const label = `${access.accessType}* ${names(access.pointer)}`;
    const location = locationOf(access);
    const isMixed = locations.has(label) && locations.get(label)?.tbaa !== location.tbaa;
    locations.set(label, isMixed ? { ...location, tbaa: null } : location);
  }
  const shown = [...locations].slice(0, MAX_LOCATIONS);
  const pairs = shown.flatMap(([second, b], index) =>
    shown.slice(0, index).map(([first, a]) => `  ${VERDICTS[analysis.alias(a, b)]}:\t${first}, ${second}`),
  );
  const cut = shown.length < locations.size ? `, of which the first ${shown.length} are compared` : "";
  return joinLines([`Function: ${fn.name}: ${locations.size} pointers${cut}`, ...pairs]);
}
