/** Inlines small functions, and local ones that are called once, callees first. */
import { type CallGraph, callGraphAnalysis } from "../analysis/index.ts";
import { type IRFunction, isConstant, type Module } from "../ir/index.ts";
import { moduleUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { removeUnreachableBlocks } from "./edit/cfg.ts";
import { inlineCall } from "./edit/inline-call.ts";
import { hasInlinableBody, type InlineSite, inlinableCallee, isInlineSite, sizeOf } from "./edit/inline-legality.ts";

/** Sizes in instructions. */
const LIMITS = { ordinary: 30, hinted: 60, optimisedForSize: 6, perConstantArgument: 5, onlyCall: 2000, caller: 10000 };

/** The largest callee that is inlined at a call without `alwaysinline`. */
type SizeLimit = (call: InlineSite, callee: IRFunction) => number;

function usualLimit(call: InlineSite, callee: IRFunction): number {
  if (callee.hasLocalLinkage && callee.hasOneUse) return LIMITS.onlyCall;
  if (call.hasAttribute("cold") || call.fn.attributes.has("optsize") || call.fn.attributes.has("minsize"))
    return LIMITS.optimisedForSize;
  const base = call.hasAttribute("inlinehint") ? LIMITS.hinted : LIMITS.ordinary;
  return base + LIMITS.perConstantArgument * call.args.filter(isConstant).length;
}

/** Returns how many calls were inlined. Recursive functions are never inlined, and local ones left unused are erased. */
function inlineFunctions(graph: CallGraph, sizeLimit: SizeLimit): number {
  /** The finished functions that can be inlined. */
  const sizes = new Map<IRFunction, number>();
  let count = 0;
  for (const group of graph.bottomUp())
    for (const fn of group) {
      if (fn.isDeclaration || fn.attributes.has("optnone")) continue;
      const isRecursive = group.length > 1 || graph.callees(fn).includes(fn);
      count += inlineInto(fn, sizes, sizeLimit);
      if (!isRecursive && hasInlinableBody(fn)) sizes.set(fn, sizeOf(fn));
    }
  return count;
}

function inlineInto(fn: IRFunction, sizes: ReadonlyMap<IRFunction, number>, sizeLimit: SizeLimit): number {
  let ownSize = sizeOf(fn);
  let count = 0;
  // From the end, so that each split of a block moves only the instructions up to the next call.
  for (const call of fn.instructions.filter(isInlineSite).reverse()) {
    const callee = inlinableCallee(call);
    const size = callee === null ? undefined : sizes.get(callee);
    if (callee === null || size === undefined) continue;
    if (size > sizeLimit(call, callee) && !call.hasAttribute("alwaysinline")) continue;
    if (ownSize + size > LIMITS.caller && size > LIMITS.optimisedForSize) continue;
    inlineCall(call, callee);
    if (callee.hasLocalLinkage && !callee.hasUses && callee.comdat === null) callee.erase();
    ownSize += size;
    count++;
  }
  if (count > 0) removeUnreachableBlocks(fn);
  return count;
}

export const inlinePass: Pass<Module> = {
  name: "inline",
  description: "Inline small functions and those called once",
  unit: moduleUnit,
  requires: [callGraphAnalysis],
  run: (_, context) => counted(context, "calls inlined", inlineFunctions(context.get(callGraphAnalysis), usualLimit)),
};

export const mandatoryInlinePass: Pass<Module> = {
  ...inlinePass,
  name: "inline<only-mandatory>",
  run: (_, context) =>
    counted(
      context,
      "calls inlined",
      inlineFunctions(context.get(callGraphAnalysis), () => 0),
    ),
};
