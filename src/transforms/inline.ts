/** Inlines small functions, and local ones that are called once, callees first. */
import { CallGraph, callGraphAnalysis } from "../analysis/index.ts";
import { type IRFunction, isConstant, type Module } from "../ir/index.ts";
import { moduleUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { removeUnreachableBlocks } from "./edit/cfg.ts";
import { inlineCall } from "./edit/inline-call.ts";
import { hasInlinableBody, type InlineSite, inlinableCallee, isInlineSite, sizeOf } from "./edit/inline-legality.ts";

/** Sizes in instructions. */
const LIMITS = { ordinary: 30, hinted: 60, optimisedForSize: 6, perConstantArgument: 5, onlyCall: 2000, caller: 10000 };

function sizeLimit(call: InlineSite, callee: IRFunction): number {
  if (call.hasAttribute("alwaysinline")) return Infinity;
  if (callee.hasLocalLinkage && callee.hasOneUse) return LIMITS.onlyCall;
  if (call.hasAttribute("cold") || call.fn.attributes.has("optsize") || call.fn.attributes.has("minsize"))
    return LIMITS.optimisedForSize;
  const base = call.hasAttribute("inlinehint") ? LIMITS.hinted : LIMITS.ordinary;
  return base + LIMITS.perConstantArgument * call.args.filter(isConstant).length;
}

/** Returns how many calls were inlined. Recursive functions are never inlined, and local ones left unused are erased. */
export function inlineFunctions(module: Module, graph = new CallGraph(module)): number {
  /** The finished functions that can be inlined. */
  const sizes = new Map<IRFunction, number>();
  let count = 0;
  for (const group of graph.bottomUp())
    for (const fn of group) {
      if (fn.isDeclaration || fn.attributes.has("optnone")) continue;
      const isRecursive = group.length > 1 || graph.callees(fn).includes(fn);
      count += inlineInto(fn, sizes);
      if (!isRecursive && hasInlinableBody(fn)) sizes.set(fn, sizeOf(fn));
    }
  return count;
}

function inlineInto(fn: IRFunction, sizes: ReadonlyMap<IRFunction, number>): number {
  let ownSize = sizeOf(fn);
  let count = 0;
  // From the end, so that each split of a block moves only the instructions up to the next call.
  for (const call of fn.instructions.filter(isInlineSite).reverse()) {
    const callee = inlinableCallee(call);
    const size = callee === null ? undefined : sizes.get(callee);
    if (callee === null || size === undefined || size > sizeLimit(call, callee)) continue;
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
  run: (module, context) => counted(context, "calls inlined", inlineFunctions(module, context.get(callGraphAnalysis))),
};
