/**
 * Makes functions of a fast version: one for each variant, and one that checks and chooses. So its frame and its
 * features are not its host's, and the host stays small enough to be inlined as it was.
 */

import { type CallInst, Flag, IRBuilder, type IRFunction, stringAttribute } from "../../ir/index.ts";
import { type Program, straightLinesOf } from "../../lower/nest.ts";
import { featuresOf } from "../../target/architecture.ts";
import { featuresFor } from "../../target/extensions.ts";
import { functionsUsedBy } from "../../target/stack.ts";
import type { FastVersion, Variant } from "../fast-version.ts";
import { describePointers, hideCost, keepLoopGuards, repeatConversions } from "./call-site.ts";
import { extract, isHelper } from "./extract.ts";
import { passVariables } from "./host-frame.ts";
import { keepStoresNarrow } from "./narrow-stores.ts";
import { isSameFunction } from "./same-function.ts";

const FIRST_WITH_GATHER_TUNING = 18;

function addFeatures(fn: IRFunction, features: readonly string[]): void {
  fn.attributes = fn.attributes.with(stringAttribute("target-features", [...featuresOf(fn), ...features].join()));
}

/** LLVM would bundle the scalar loads of jammed rows into hardware gathers, which are slower on most processors. */
function avoidGathers(fn: IRFunction, { nest }: Program): void {
  const hasScalarRows = straightLinesOf(nest).some(
    ({ lanes, instances }) =>
      !lanes && instances.some(({ piece }) => piece.steps.some(({ role }) => role.kind === "jam")),
  );
  const hasGathers = featuresOf(fn).some((feature) => feature === "+avx2" || feature === "+avx512f");
  if (hasScalarRows && hasGathers && fn.module.llvmVersion >= FIRST_WITH_GATHER_TUNING)
    addFeatures(fn, ["+prefer-no-gather", "+prefer-no-scatter"]);
}

/** The file's own target rounds each product, and LLVM would not where it has FMA. */
function forbidFusing(fn: IRFunction): void {
  for (const instruction of fn.instructions) {
    if (instruction.info.flags & Flag.contract) instruction.flags &= ~Flag.contract;
    if (instruction.opcode !== "call" || instruction.intrinsic !== "fmuladd") continue;
    const [builder, [a, b, c], { flags }] = [new IRBuilder(instruction), instruction.args, instruction];
    instruction.replaceAllUsesWith(builder.fadd(builder.fmul(a, b, { flags }), c, { flags }));
    instruction.erase();
  }
}

/**
 * The target fuses each multiply-add, but LLVM takes one apart if it finds both factors constant. It may find that in the
 * first iteration of one of our loops, where it does not in the original's.
 */
function insistOnFusing(fn: IRFunction): void {
  for (const call of fn.instructions) {
    if (call.opcode !== "call" || call.intrinsic !== "fmuladd" || call.flags !== 0) continue;
    if ((call.type.kind === "vector" ? call.type.element : call.type).text === "half") continue;
    call.replaceAndErase(new IRBuilder(call).intrinsic("fma", [call.type], call.args));
  }
}

/** The function, and those that run its loops on threads. */
function withShares(fn: IRFunction): IRFunction[] {
  return [fn, ...functionsUsedBy(fn).filter(isHelper)];
}

function specialise(fn: IRFunction, { processor: { needs, machine }, program }: Variant): void {
  if (needs !== undefined) {
    addFeatures(fn, featuresFor(needs.extension, fn.module.llvmVersion));
    forbidFusing(fn);
  } else if (machine.fusesMultiplyAdd) insistOnFusing(fn);
  avoidGathers(fn, program);
  keepStoresNarrow(fn);
}

/** Keeps one of each set of identical functions, as the inlined copies of one nest give. */
export class Outliner {
  private readonly made: IRFunction[] = [];

  outline(version: FastVersion): void {
    passVariables(version.area);
    for (const { variant, area } of version.variants) {
      const call = extract(area, variant.processor.needs?.extension.name ?? "loops");
      for (const fn of withShares(call.callee as IRFunction)) specialise(fn, variant);
      this.share(call);
    }
    repeatConversions(version);
    const call = extract(version.area, "fast");
    describePointers(call.callee as IRFunction, version);
    hideCost(call, version);
    keepLoopGuards(version);
    this.share(call);
  }

  private share(call: CallInst): void {
    const fn = call.callee as IRFunction;
    const twin = this.made.find((other) => !other.erased && isSameFunction(fn, other));
    if (twin === undefined) this.made.push(fn);
    else {
      call.callee = twin;
      fn.erase();
    }
  }
}
