/** Transforms a module as Node loads it. */

import remapping from "@jridgewell/remapping";
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { getLineInfo } from "acorn";
import type MagicString from "magic-string";
import { isFunctionNode } from "../js/compile/source.ts";
import { type Definition, warningFor } from "../js/directive.ts";
import { isProfiling } from "../js/node/builtin.ts";
import { freeNamesOf } from "../js/transform/free-names.ts";
import { instrument, literal, RUNTIME } from "../js/transform/instrument.ts";
import { type FunctionSite, idOf, type KernelSite, obstacleTo, Survey } from "../js/transform/survey.ts";
import { LocatedError } from "../support/located-error.ts";
import { GLOBAL } from "./selection.ts";

const INLINE_MAP = /\/\/# sourceMappingURL=data:application\/json;(?:charset=utf-8;)?base64,([\w+/=]+)\s*$/;

/**
 * The inspector can tell what any other function has closed over. So marks go only where they cost nothing, where the
 * text changes anyway, or where variables are assigned or private, and `toString()` stays usable elsewhere.
 */
function needsMark({ node, around }: FunctionSite, { kernels }: Survey): boolean {
  const outer = around.find(isFunctionNode);
  if (outer === undefined || kernels.some((kernel) => kernel.around.includes(outer))) return true;
  if (around[0].type === "CallExpression") return false;
  return [...freeNamesOf(node)].some(([name, isAssigned]) => isAssigned || name.startsWith("#"));
}

export function definitionOf(survey: Survey, kernel: KernelSite, map?: TraceMap): Definition {
  const { text, file } = survey;
  const place = getLineInfo(text, map ? kernel.directive.start : kernel.node.body.start);
  const line = (map && originalPositionFor(map, place).line) ?? place.line;
  return {
    text: survey.kernelTextOf(kernel),
    name: kernel.name,
    id: idOf(survey, kernel),
    file,
    line,
    isGenerated: map !== undefined,
  };
}

/** For the runtime that `loopwright/register` installs. Undefined if nothing is to change. */
export function instrumentLive(text: string, file: string, map?: TraceMap): MagicString | undefined {
  let survey: Survey;
  try {
    survey = new Survey(text, file);
  } catch (error) {
    // If it is the module's fault, the engine will say so.
    if (!(error instanceof LocatedError)) throw error;
    if (!isProfiling())
      console.warn(warningFor(file, error.location.line, "the module", `it could not be read: ${error.reason}`));
    return undefined;
  }
  if (survey.kernels.length === 0 && !isProfiling()) return undefined;
  const kernels = new Map<KernelSite, string>();
  const warnings: string[] = [];
  for (const kernel of survey.kernels) {
    const [definition, obstacle] = [definitionOf(survey, kernel, map), obstacleTo(kernel)];
    if (obstacle === undefined) kernels.set(kernel, literal(definition));
    else warnings.push(`console.warn(${literal(warningFor(file, definition.line, kernel.name, obstacle))});`);
  }
  return instrument(survey, {
    // A loader's thread may end before its own output is written, so the module does the warning.
    runtime: `function ${RUNTIME}(){return globalThis[${literal(GLOBAL)}]}${warnings.join("")}`,
    kernels,
    about: (site) =>
      isProfiling() || needsMark(site, survey) ? { text: survey.textOf(site), id: idOf(survey, site) } : undefined,
  });
}

/** A source map that an earlier loader has put in the text is brought up to date. */
export function transformOnLoad(text: string, file: string): string {
  const inline = INLINE_MAP.exec(text);
  if (inline === null) return instrumentLive(text, file)?.toString() ?? text;
  const earlier = Buffer.from(inline[1], "base64").toString();
  const code = instrumentLive(text.slice(0, inline.index), file, new TraceMap(earlier));
  if (code === undefined) return text;
  const map = remapping([code.generateMap({ hires: "boundary", source: file }).toString(), earlier], () => null);
  return `${code}//# sourceMappingURL=data:application/json;base64,${Buffer.from(map.toString()).toString("base64")}`;
}
