/** Where loops and instructions are in the user's own source. */
import type { Loop } from "../analysis/index.ts";
import {
  type BasicBlock,
  type DebugPosition,
  debugPosition,
  enclosingSubprogram,
  type IRFunction,
  type MDNode,
} from "../ir/index.ts";
import { RUST_LIBRARY } from "../scop/names.ts";

export interface LoopSite {
  /** Its blocks are only valid while its outcome is. */
  readonly loop: Loop;
  /** Known with debug information. */
  readonly start: DebugPosition | undefined;
  readonly lastLine: number | undefined;
  /** The name of its header block. */
  readonly label: string;
  /** The outermost loop around it, if there is one. */
  readonly within: LoopSite | undefined;
}

/** Malformed input can make scopes cyclic. */
const MAX_SCOPES = 256;

function chain(first: MDNode | null, link: string): MDNode[] {
  const nodes: MDNode[] = [];
  for (let node = first; node !== null && nodes.length < MAX_SCOPES; node = node.nodeField(link)) nodes.push(node);
  return nodes;
}

function isInLibrary(node: MDNode | null): boolean {
  return chain(node, "scope").some((scope) =>
    scope.tag === "DINamespace"
      ? /^(std$|__)/.test(scope.stringField("name") ?? "")
      : scope.nodeField("file")?.stringField("filename")?.match(RUST_LIBRARY),
  );
}

/** The loops of C++'s or Rust's own library are not the user's to change. */
export function isLibraryCode(fn: IRFunction): boolean {
  return isInLibrary(fn.subprogram) || /^_ZN?K?St/.test(fn.name);
}

/** "C" covers C++. Without debug information, a function for a real processor is taken to be that. */
export function languageOf(fn: IRFunction): "C" | "Fortran" | "other" {
  const language = fn.subprogram?.nodeField("unit")?.field("language");
  if (typeof language !== "object" || language?.kind !== "keywords")
    return fn.attributes.string("target-cpu") === null ? "other" : "C";
  const [word] = language.words;
  return /^DW_LANG_C(\d|_plus|$)/.test(word) ? "C" : word.startsWith("DW_LANG_Fortran") ? "Fortran" : "other";
}

/** The outermost of the user's places from which some of these blocks' code was inlined. */
function firstUserLocation(blocks: readonly BasicBlock[]): MDNode | null {
  for (const block of blocks)
    for (const { debugLoc } of block.instructions) {
      const own = chain(debugLoc, "inlinedAt").findLast((node) => !isInLibrary(node) && node.numberField("line"));
      if (own !== undefined) return own;
    }
  return null;
}

/** A loop of the library's, such as `collect` has, goes by the name of the user's closure that it runs. */
export function ownerName(fn: IRFunction): string {
  const location = isInLibrary(fn.subprogram) ? firstUserLocation(fn.blocks) : null;
  return location === null ? sourceName(fn) : sourceName({ name: fn.name, subprogram: enclosingSubprogram(location) });
}

export function sourceName({ name, subprogram }: Pick<IRFunction, "name" | "subprogram">): string {
  const qualifier = subprogram?.nodeField("scope")?.stringField("name");
  return (qualifier && !/^(\{|__)/.test(qualifier) ? `${qualifier}::` : "") + (subprogram?.stringField("name") || name);
}

/** For code that was inlined from the standard library, the user's call. */
export function userPosition(location: MDNode | null): DebugPosition | undefined {
  const positions = chain(location, "inlinedAt").flatMap((node) =>
    isInLibrary(node) ? [] : (debugPosition(node) ?? []),
  );
  return positions.find(({ line }) => line > 0);
}

/** Where the loop starts and ends. */
function endsOf(loop: Loop): (MDNode | null)[] {
  const hints = loop.latches().flatMap(({ terminator }) => terminator.getMetadata("llvm.loop")?.operands ?? []);
  const [first = loop.header.terminator.debugLoc, last = first] = hints.filter(
    (hint): hint is MDNode => typeof hint === "object" && hint?.kind === "node" && hint.tag === "DILocation",
  );
  return [first, last];
}

/** A loop of an inlined helper stands at the call: the helper has entries of its own. */
export function siteOf(loop: Loop, within?: LoopSite): LoopSite {
  const [start, end] = endsOf(loop).map((node) => userPosition(chain(node, "inlinedAt").at(-1) ?? null));
  const isLibrarys = start === undefined && isInLibrary(loop.header.fn.subprogram);
  return {
    loop,
    start: isLibrarys ? userPosition(firstUserLocation(loop.blocks)) : start,
    lastLine: end?.line,
    label: loop.header.name,
    within,
  };
}

/** For a loop of an inlined helper of the user's, where it was written. */
export function helperOf(loop: Loop): (Pick<LoopSite, "start" | "lastLine"> & { readonly name: string }) | undefined {
  const [first, last] = endsOf(loop);
  if (!first?.nodeField("inlinedAt") || isInLibrary(first)) return undefined;
  const name = chain(first, "scope")
    .find(({ tag }) => tag === "DISubprogram")
    ?.stringField("name");
  return name ? { name, start: userPosition(first), lastLine: userPosition(last)?.line } : undefined;
}
