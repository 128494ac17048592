/**
 * Versions of a nest whose tiles or groups have a size that is known only at run time. With a constant in its place the
 * bounds are affine, and a group's loop has a known length. Likewise for strides with a usual value.
 */

import {
  BasicAliasAnalysis,
  DominatorTree,
  LIKELY_SIZE,
  type Loop,
  LoopInfo,
  locationOf,
  ModRef,
  pragmasOf,
} from "../../analysis/index.ts";
import {
  type BasicBlock,
  type BinaryInst,
  constInt,
  IRBuilder,
  type IRFunction,
  i64,
  isCallLike,
  isCast,
  isOpcode,
  mdTuple,
  type Value,
} from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { isWrittenBy } from "../../target/front-ends.ts";
import { instructionsOf } from "../edit/cfg.ts";
import { cloneBlocks, isCheapToCopy, type ValueMap } from "../edit/clone.ts";
import { addLoopProperties } from "../edit/loop-properties.ts";
import { forgetPath, isAlwaysLoadable } from "../edit/speculate.ts";
import { splitEdge } from "../edit/split.ts";
import { closeValues } from "../lcssa.ts";
import { isSearch } from "./searches.ts";
import { callsOnlyArithmetic } from "./summaries.ts";
import { likelyPixelSize, likelyUnitStrides, walksIn, withoutCasts } from "./variable-strides.ts";

/** Those of quantised weights, and of tiles that suit a first-level cache. */
const USUAL_SIZES = [32n, 64n];
/** Colour, without and with opacity. */
const USUAL_PIXELS = [3n, 4n];
const LARGEST_PIXEL = 4n;
/** In blocks, and in instructions for each. Every version is planned. */
const MAX_BLOCKS = 40;
const MAX_BLOCK_SIZE = 120;
/** In instructions. The loops for other strides are planned as well, and above this each plan takes half a second. */
const MOST_FOR_STRIDES = 200;

/** What a size is known by: itself, or the variable from which the nest reads it again and again. */
function identityOf(size: Value, nest: Loop): Value {
  const value = withoutCasts(size);
  return isOpcode(value, "load") && nest.contains(value) && value.pointer.kind === "global" ? value.pointer : value;
}

function incrementsOf(loop: Loop): BinaryInst[] {
  return loop.header.phis.flatMap((phi) => {
    const next = phi.incomingValueFor(loop.latch() ?? loop.header);
    return isOpcode(next, "add") && next.lhs === phi ? [next] : [];
  });
}

/** What a loop's tests are computed from within the nest, apart from counters. */
function limitsOf(loop: Loop, nest: Loop): Value[] {
  const own = new Set<Value>(incrementsOf(loop));
  return preorder<Value>(
    loop.exitingBlocks().map(({ terminator }) => terminator),
    (value) =>
      value.kind === "instruction" && value.opcode !== "phi" && nest.contains(value) && !own.has(value)
        ? value.operands
        : [],
  );
}

/** The steps of the nest's loops that also limit a loop within. */
function tileSizesOf(nest: Loop): Value[] {
  const sizes = nest.preorder().flatMap((loop) => {
    const steps = incrementsOf(loop).flatMap(({ rhs }) => (rhs.kind === "int" ? [] : [identityOf(rhs, nest)]));
    const limits = loop
      .preorder()
      .flatMap((inner) => (inner === loop || steps.length === 0 ? [] : limitsOf(inner, nest)));
    return steps.filter((step) => limits.some((limit) => identityOf(limit, nest) === step));
  });
  return [...new Set(sizes)];
}

/** Makes one load before the nest of those of a variable that it leaves alone. */
function readOnce(variable: Value, nest: Loop): Value | undefined {
  const instructions = instructionsOf(nest.blocks);
  const [first, ...others] = instructions.flatMap((load) =>
    load.opcode === "load" && load.pointer === variable ? load : [],
  );
  const aliases = new BasicAliasAnalysis(nest.header.fn);
  const isFixed =
    isAlwaysLoadable(variable, first) &&
    others.every(({ type, isSimple }) => type === first.type && isSimple) &&
    instructions.every((write) => (aliases.modRef(write, locationOf(first)) & ModRef.write) === 0);
  if (!isFixed) return undefined;
  forgetPath(first);
  first.insertBefore((nest.preheader() ?? nest.header).terminator);
  for (const load of others) load.replaceAndErase(first);
  return first;
}

/** The constants that the file's own calls pass for the sizes, or else the usual ones. */
function likelyValues(sizes: readonly Value[], fn: IRFunction, usual: readonly bigint[], most?: bigint): bigint[][] {
  for (const caller of fn.module.functions) caller.materialise();
  const calls = fn.module.getFunction(fn.name)?.instructionUsers.filter(isCallLike) ?? [];
  const passed = calls.flatMap(({ args }) => {
    const values = sizes.map((size) => (size.kind === "argument" ? args.at(size.index) : undefined));
    const numbers = values.flatMap((value) => (value?.kind === "int" && value.value > 1n ? value.value : []));
    return numbers.length === sizes.length ? [numbers] : [];
  });
  const distinct = [...new Map(passed.map((values) => [values.join(), values])).values()];
  const wanted = distinct.filter((values) => values.every((value) => value <= (most ?? value)));
  return distinct.length > 0 ? wanted.slice(0, usual.length) : usual.map((size) => sizes.map(() => size));
}

/** Each version is tested for just before the loop's header, which stays the way for all other sizes. */
function addVersions(nest: Loop, sizes: readonly Value[], versions: readonly bigint[][]): void {
  const { header, blocks } = nest;
  const { fn } = header;
  const leaving = nest.exitBlocks().flatMap((exit) => exit.phis.map((phi) => ({ phi, entries: phi.incoming })));
  const casts = sizes.map((size) => size.instructionUsers.filter((user) => isCast(user) && user.type.kind === "int"));
  let before = nest.preheader() ?? header;
  for (const values of versions) {
    const map: ValueMap = new Map(
      sizes.flatMap((size, at) =>
        [size, ...casts[at]].map((value) => [value, constInt(value.type, values[at])] as const),
      ),
    );
    const copies = cloneBlocks(blocks, fn, map, header);
    const copyOf = (block: BasicBlock): BasicBlock => copies[blocks.indexOf(block)];
    for (const { phi, entries } of leaving)
      for (const { value, block } of entries) phi.addIncoming(map.get(value) ?? value, copyOf(block));
    const mark = mdTuple([`llvm.loop.${LIKELY_SIZE}`, constInt(i64, values[0])]);
    for (const loop of nest.preorder()) addLoopProperties(copyOf(loop.latch() ?? header).terminator, [mark]);
    const otherwise = splitEdge(before, header);
    const builder = new IRBuilder(before.terminator);
    const tests = sizes.map((size, at) => builder.icmp("eq", builder.freeze(size), constInt(size.type, values[at])));
    builder.condBr(
      tests.reduce((all, test) => builder.and(all, test)),
      copyOf(header),
      otherwise,
    );
    before.last?.erase();
    before = otherwise;
  }
}

interface Versioning {
  readonly sizes: readonly Value[];
  /** A value for each size, in each version. */
  readonly versions: readonly bigint[][];
}

/** A nest of fixed size, such as a codec's block, is a small part of what is done to its pixels. */
function isBlock(nest: Loop): boolean {
  const isVariable = (value: Value): boolean =>
    value.kind === "argument" || (value.kind === "instruction" && (!nest.contains(value) || value.opcode === "load"));
  return nest.preorder().every((loop) => {
    const starts = loop.header.phis.flatMap(({ operands }) => operands);
    return limitsOf(loop, nest).every((limit) => !isVariable(limit) || starts.includes(limit));
  });
}

function versioningOf(nest: Loop): Versioning | undefined {
  const { fn } = nest.header;
  const known = tileSizesOf(nest).filter((size) => nest.isInvariant(size));
  const sizes = known.flatMap((size) => (size.kind === "global" ? (readOnce(size, nest) ?? []) : size));
  if (sizes.length > 0) return { sizes, versions: likelyValues(sizes, fn, USUAL_SIZES) };
  // Flang makes its own version for unit strides.
  if (isWrittenBy(fn.module, "flang") || instructionsOf(nest.blocks).length > MOST_FOR_STRIDES) return undefined;
  const walks = walksIn(nest);
  const pixel = likelyPixelSize(nest, walks, limitsOf);
  if (pixel && isBlock(nest)) return undefined;
  if (pixel) return { sizes: [pixel], versions: likelyValues([pixel], fn, USUAL_PIXELS, LARGEST_PIXEL) };
  const strides = likelyUnitStrides(nest, walks, limitsOf);
  return strides.length > 0 ? { sizes: strides, versions: [strides.map(() => 1n)] } : undefined;
}

/** Loops must be in `loop-simplify` form. Returns how many nests have got versions. */
export function versionLikelySizes(fn: IRFunction): number {
  const loops = new LoopInfo(new DominatorTree(fn));
  const isPlain = (nest: Loop): boolean =>
    nest.blocks.length <= MAX_BLOCKS &&
    nest.blocks.every((block) => isCheapToCopy(block, MAX_BLOCK_SIZE)) &&
    nest.preorder().every((loop) => loop.isSimplified() && pragmasOf(loop).veto === undefined && !isSearch(loop)) &&
    callsOnlyArithmetic(nest);
  const chosen: (Versioning & { nest: Loop })[] = [];
  for (const nest of loops.preorder()) {
    if (nest.isInnermost || chosen.at(-1)?.nest.contains(nest) || !isPlain(nest)) continue;
    const { sizes = [], versions = [] } = versioningOf(nest) ?? {};
    // A size stands for its extensions too, so both must give the value.
    const fits = (value: bigint, at: number): boolean =>
      sizes[at].type.kind === "int" && BigInt.asIntN(sizes[at].type.bits, value) === value;
    const possible = versions.filter((values) => values.every(fits));
    if (possible.length > 0) chosen.push({ nest, sizes, versions: possible });
  }
  // What another nest computes has several definitions once that has versions.
  const isSettled = (size: Value): boolean => chosen.every(({ nest }) => nest.isInvariant(size));
  const versioned = chosen.filter(({ sizes }) => sizes.every(isSettled));
  closeValues(
    versioned.flatMap(({ nest }) => instructionsOf(nest.blocks)),
    loops,
  );
  for (const { nest, sizes, versions } of versioned) addVersions(nest, sizes, versions);
  return versioned.length;
}
