/**
 * Puts a second version of a SCoP beside the first, behind the run-time check:
 *
 *     entry -> check -> optimised code ----------------> merge -> exit
 *                 \--> original loops -> their one exit --/
 */
import { type RegionInfo, underlyingObject } from "../../analysis/index.ts";
import { constInt, type GlobalVariable, IRBuilder, isOpcode, type Use, type Value } from "../../ir/index.ts";
import type { Extent } from "../../scop/flow/extent.ts";
import { errorPaths, usesAfter } from "../../scop/flow/results.ts";
import type { PrivateArray, Scop } from "../../scop/model.ts";
import { isLifetimeMarker, markedPointer } from "../../transforms/edit/slots.ts";
import { splitBlock, splitEdge, splitPredecessors } from "../../transforms/edit/split.ts";
import { emitCheck, type Worthwhile } from "./check.ts";
import { CheckFlow } from "./flow.ts";
import { errorsStayApart, updateAnalyses } from "./update.ts";

export interface VersionOptions {
  /** Tested before all that the parameters do not need. */
  readonly worthwhile?: Worthwhile | undefined;
  /** Kept up to date, as the dominators and loops with which the SCoP was found always are. */
  readonly regions?: RegionInfo | undefined;
  /** An integer that counts the runs of the optimised code, for tests. */
  readonly counter?: GlobalVariable | undefined;
}

/** The place for the optimised code. The function is valid again once `finish` has been called. */
export interface Site {
  /** At the end of an open block, where the check has passed. */
  readonly builder: IRBuilder;
  /** As `i64`, each below 2^40 in magnitude. */
  readonly parameters: readonly Value[];
  /** What stands here for an `Invariant`'s value or an array's base. */
  valueOf(invariant: Value): Value;
  /** Runs the original loops instead. Only before the first write to the program's memory. */
  fallBackUnless(condition: Value): void;
  /** Ends the optimised code where the builder is, with the last value of each array that `isResult`. */
  finish(results?: ReadonlyMap<PrivateArray, Value>): void;
}

export function versionScop(scop: Scop, options: VersionOptions = {}): Site {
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
  removeLifetimeMarkers(extent);

  const original = splitBlock(entry.terminator, "original");
  const sources = extent.edgesInto(exit).map(({ from }) => (from === entry ? original : from));
  const originalEnd = splitPredecessors(exit, sources, "original.end");
  const merge = splitEdge(originalEnd, exit, "merge");
  entry.terminator.erase();
  const builder = new IRBuilder(entry);
  builder.debugLoc = location;
  const flow = new CheckFlow(builder, original);
  const { parameters, values } = emitCheck(scop, flow, options.worthwhile);
  // Even when there is nothing to test, the original stays reachable until later passes remove it.
  const optimised = entry.fn.addBlock("optimised", original);
  if (original.hasUses) builder.br(optimised);
  else builder.condBr(flow.all([]), optimised, original);
  builder.atEnd(optimised);

  const finish = (results: ReadonlyMap<PrivateArray, Value> = new Map()): void => {
    const { counter } = options;
    if (counter !== undefined)
      builder.store(builder.add(builder.load(counter.valueType, counter), constInt(counter.valueType, 1)), counter);
    const end = builder.block;
    builder.br(merge);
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
    updateAnalyses(extent, staysApart, options.regions);
  };
  return {
    builder,
    parameters,
    valueOf: (value) => values.get(value) ?? value,
    fallBackUnless: (condition) => flow.fallBackUnless(condition),
    finish,
  };
}

/** A slot without markers is live throughout, which is right for both versions. */
function removeLifetimeMarkers({ instructions }: Extent): void {
  for (const marker of instructions) {
    if (marker.erased || marker.opcode !== "call" || !isLifetimeMarker(marker)) continue;
    const pointers = new Set([underlyingObject(markedPointer(marker))]);
    for (const pointer of pointers)
      for (const user of pointer.instructionUsers) {
        if (isLifetimeMarker(user)) user.erase();
        else if (pointers.has(underlyingObject(user))) pointers.add(user);
      }
  }
}
