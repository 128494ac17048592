/**
 * Puts a second version of a SCoP beside the first, behind the run-time check:
 *
 *     entry -> worthwhile? -> check -> optimised code -> end -----------> merge -> exit
 *                   \           \--> refusal --\                          /
 *                    \-------------------------> original loops -> their one exit
 */

import { type RegionInfo, underlyingObject } from "../../analysis/index.ts";
import {
  type BasicBlock,
  constBool,
  constInt,
  type GlobalVariable,
  type Instruction,
  IRBuilder,
  intType,
  isOpcode,
  type Use,
  type Value,
} from "../../ir/index.ts";
import type { Extent } from "../../scop/flow/extent.ts";
import { errorPaths, usesAfter } from "../../scop/flow/results.ts";
import type { Separation } from "../../scop/memory/separations.ts";
import type { PrivateArray, Scop } from "../../scop/model.ts";
import { instructionsOf } from "../../transforms/edit/cfg.ts";
import { isLifetimeMarker, markedPointer } from "../../transforms/edit/slots.ts";
import { splitBlock, splitEdge, splitPredecessors } from "../../transforms/edit/split.ts";
import { emitCheck } from "./check.ts";
import { CheckFlow, type Probe, type Refusal } from "./flow.ts";
import { errorsStayApart, updateAnalyses } from "./update.ts";

export interface VersionOptions {
  /** Whether the optimised code may pay. It is tested before all that the parameters do not need. */
  readonly worthwhile?: (flow: CheckFlow, parameters: readonly Value[]) => Value;
  /** Adds tests that come next, before those of the SCoP's assumptions. */
  readonly prelude?: (flow: CheckFlow, parameters: readonly Value[]) => void;
  /** @internal Whether floating-point traps are off and rounding is to nearest, where that can be otherwise. */
  readonly hasDefaultArithmetic?: ((builder: IRBuilder) => Value) | undefined;
  /** Proves more pairs of arrays apart, by their bases, than the model has. */
  readonly areDistinct?: ((a: Value, b: Value) => boolean) | undefined;
  /** Kept up to date, as the dominators and loops with which the SCoP was found always are. */
  readonly regions?: RegionInfo | undefined;
  /** An integer that counts the runs of the optimised code, for tests. */
  readonly counter?: GlobalVariable | undefined;
  /** @internal */
  readonly probe?: Probe | undefined;
}

/** The blocks that are reached from `entry` before one of its two exits. Those have no phis, and one edge leads to `end`. */
export interface Area {
  readonly entry: BasicBlock;
  readonly end: BasicBlock;
  /** It leads to the original loops, and is erased if nothing can fail. */
  readonly refusal?: BasicBlock;
}

/** The place for the optimised code. The function is valid again once `finish` has been called. */
export interface FastPath {
  /** At the end of an open block, where the check has passed. */
  readonly builder: IRBuilder;
  /** As `i64`, each below 2^40 in magnitude. */
  readonly parameters: readonly Value[];
  /** What stands here for an `Invariant`'s value or an array's base. */
  valueOf(invariant: Value): Value;
  /** Runs the original loops instead. Only before the first write to the program's memory. */
  fallBackUnless(condition: Value, why: Refusal): void;
  readonly refusal: BasicBlock;
  /** All that runs up to the end of `worthwhile`. */
  readonly roughTest: readonly Instruction[];
  /** Ends the optimised code where the builder is, with the last value of each array that `isResult`. */
  finish(results?: ReadonlyMap<PrivateArray, Value>): Area;
}

const involvesFloats = (instruction: Instruction): boolean =>
  [instruction, ...instruction.operands].some(
    ({ type }) => (type.kind === "vector" ? type.element : type).kind === "float",
  );

export function versionScop(scop: Scop, options: VersionOptions = {}): FastPath {
  const { extent } = scop;
  const { entry, exit } = extent;
  const afterErrors = errorPaths(extent);
  const staysApart = errorsStayApart(extent, afterErrors);
  const laterUses = new Map(
    [...scop.results.keys()].map((value) => [
      value,
      extent.contains(value) ? usesAfter(extent, value, afterErrors) : undefined,
    ]),
  );
  const location = extent.loops[0].header.terminator.debugLoc ?? entry.terminator.debugLoc;

  const original = splitBlock(entry.terminator, "original");
  const sources = extent.edgesInto(exit).map(({ from }) => (from === entry ? original : from));
  const originalEnd = splitPredecessors(exit, sources, "original.end");
  const merge = splitEdge(originalEnd, exit, "merge");
  entry.terminator.erase();
  const builder = new IRBuilder(entry);
  builder.debugLoc = location;
  const { probe, hasDefaultArithmetic } = options;
  const flow = new CheckFlow(builder, original, probe);
  const { fn } = entry;
  const [start, refusal] = ["lw.fast", "lw.refusal"].map((name) => fn.addBlock(name, original));
  const roughTest: Instruction[] = [];
  const earlier = entry.instructions.length;
  const isProven = ({ written, other }: Separation): boolean =>
    !written.rows && !other.rows && options.areDistinct?.(written.base, other.base) === true;
  const { parameters, values } = emitCheck(scop, flow, isProven, (early) => {
    const pays = options.worthwhile?.(flow, early) ?? constBool(true);
    probe?.tested(builder, pays, "too-small");
    // Even when there is nothing to test, the original stays reachable until later passes remove it.
    builder.condBr(probe ? builder.and(pays, probe.admits(builder, early)) : pays, start, original);
    for (const block of [start, refusal]) block.insertBefore(original);
    const written = (): Instruction[] => {
      const blocks: BasicBlock[] = [];
      for (let block: BasicBlock | null = entry; block !== null && block !== start; block = block.next)
        blocks.push(block);
      return instructionsOf(blocks).slice(earlier);
    };
    // A parameter may come from arithmetic that the original does only under a condition, and that could trap.
    const isModeFirst = hasDefaultArithmetic !== undefined && written().some(involvesFloats);
    if (isModeFirst) {
      const rest = splitBlock(written()[0], "lw.sizes");
      entry.terminator.erase();
      const isDefault = hasDefaultArithmetic(builder.atEnd(entry));
      probe?.tested(builder, isDefault, "floating-point-mode");
      builder.condBr(isDefault, rest, original);
    }
    roughTest.push(...written());
    builder.atEnd(refusal).br(original);
    builder.atEnd(start);
    flow.fallback = refusal;
    options.prelude?.(flow, early);
    if (hasDefaultArithmetic && !isModeFirst && extent.instructions.some(involvesFloats))
      flow.fallBackUnless(hasDefaultArithmetic(builder), "floating-point-mode");
  });

  const finish = (results: ReadonlyMap<PrivateArray, Value> = new Map()): Area => {
    const { counter } = options;
    // Rust's and Fortran's variables are arrays of bytes.
    const counted = counter?.valueType.kind === "int" ? counter.valueType : intType(64);
    if (counter !== undefined) builder.atomicRMW("add", counter, constInt(counted, 1), "monotonic");
    probe?.ran(builder);
    const end = fn.addBlock("lw.end", refusal);
    builder.br(end);
    builder.atEnd(end).br(merge);
    if (!refusal.hasUses) refusal.erase();
    builder.atStart(merge);
    for (const [value, array] of scop.results) {
      const last = results.get(array);
      if (last === undefined) throw new Error(`the last value of ${array.name} is missing`);
      const uses: readonly Use[] =
        laterUses.get(value) ??
        value.operandUses.filter(({ index }) => isOpcode(value, "phi") && value.incomingBlocks[index] === merge);
      const own = extent.contains(value) ? value : uses[0].value;
      const phi = builder.phi(
        value.type,
        [
          { value: own, block: originalEnd },
          { value: last, block: end },
        ],
        value.name,
      );
      for (const use of uses) use.set(phi);
    }
    removeLifetimeMarkers(extent);
    updateAnalyses(extent, staysApart, options.regions);
    return { entry: start, end, refusal };
  };
  return {
    builder,
    parameters,
    valueOf: (value) => values.get(value) ?? value,
    fallBackUnless: (condition, why) => flow.fallBackUnless(condition, why),
    refusal,
    roughTest,
    finish,
  };
}

/**
 * The new loops do not pass the markers in the original ones, so a slot that is used outside those must be live throughout.
 * The others keep theirs, and with them the room that they share in the frame.
 */
function removeLifetimeMarkers(extent: Extent): void {
  const markers = extent.instructions
    .filter((at) => at.opcode === "call")
    .filter((at) => !at.erased && isLifetimeMarker(at));
  for (const slot of new Set(markers.map((marker) => underlyingObject(markedPointer(marker))))) {
    const pointers = new Set([slot]);
    const users: Instruction[] = [];
    for (const pointer of pointers)
      for (const user of pointer.instructionUsers)
        if (pointers.has(underlyingObject(user))) pointers.add(user);
        else users.push(user);
    if (users.every((user) => isLifetimeMarker(user) || extent.contains(user))) continue;
    for (const user of users) if (isLifetimeMarker(user)) user.erase();
  }
}
