/** Which function calls which. */
import { type CallLike, type IRFunction, isCallLike, type Module } from "../ir/index.ts";
import { stronglyConnectedComponents } from "../support/graph/components.ts";

/** Intrinsics are no functions here. Building the graph parses every lazy body. */
export class CallGraph {
  readonly functions: readonly IRFunction[];
  private readonly calls = new Map<IRFunction, CallLike[]>();

  constructor(module: Module) {
    this.functions = module.functions.filter((fn) => fn.intrinsic === null);
    for (const fn of this.functions) this.refresh(fn);
  }

  /** Reads the calls of a function again after it has changed. */
  refresh(fn: IRFunction): void {
    const calls = fn.instructions.filter(isCallLike).filter((call) => call.intrinsic === null);
    this.calls.set(fn, calls);
  }

  /** Direct and indirect calls, in the order of the body. */
  callsIn(fn: IRFunction): readonly CallLike[] {
    return this.calls.get(fn) ?? [];
  }

  /** The direct calls of `fn`. */
  callsTo(fn: IRFunction): CallLike[] {
    return [...new Set(fn.instructionUsers)].filter(isCallLike).filter((call) => call.calledFunction === fn);
  }

  callees(fn: IRFunction): IRFunction[] {
    return [...new Set(this.callsIn(fn).flatMap((call) => call.calledFunction ?? []))];
  }

  callers(fn: IRFunction): IRFunction[] {
    return [...new Set(this.callsTo(fn).map((call) => call.fn))];
  }

  /** Whether it may run code that the graph does not show: it has no body, or calls through a pointer. */
  callsUnknown(fn: IRFunction): boolean {
    return fn.isDeclaration || this.callsIn(fn).some((call) => call.calledFunction === null);
  }

  /** Whether it may have callers that the graph does not show: it is exported, or its address is taken. */
  hasUnknownCallers(fn: IRFunction): boolean {
    return !fn.hasLocalLinkage || this.callsTo(fn).length < fn.uses.length;
  }

  /** The groups of functions that call one another, callees before their callers. */
  bottomUp(): IRFunction[][] {
    return stronglyConnectedComponents(this.functions, (fn) => this.callees(fn)).reverse();
  }
}
