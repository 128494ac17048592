/** Locations and debug records must belong to the function that holds them. LLVM drops all debug information otherwise. */
import type { IRFunction } from "../function.ts";
import type { Instruction } from "../instruction-types.ts";
import { type DebugRecord, enclosingSubprogram, MDNode, ValueMetadata } from "../metadata.ts";
import { fail } from "./fault.ts";

export class LocationChecker {
  private readonly subprogram: MDNode | null;
  /** Scopes and calls that are known to lead to the function's own subprogram. */
  private readonly own = new Set<MDNode | null>();

  constructor(private readonly fn: IRFunction) {
    this.subprogram = fn.subprogram;
  }

  check(inst: Instruction): void {
    if (inst.debugLoc !== null) this.checkLocation(inst, inst.debugLoc);
    else if (this.subprogram !== null && (inst.opcode === "call" || inst.opcode === "invoke")) {
      const callee = inst.calledFunction;
      if (callee?.subprogram && !callee.isDeclaration && !callee.isInterposable)
        fail(inst, "a call between functions that have debug information needs a !dbg location");
    }
    for (let index = 0; index < inst.debugRecords.length; index++) this.checkRecord(inst, inst.debugRecords[index]);
  }

  private checkLocation(inst: Instruction, location: MDNode): void {
    if (location.tag !== "DILocation") fail(inst, "!dbg must be a DILocation");
    if (this.subprogram === null) return;
    let outermost = location;
    for (let call = location.nodeField("inlinedAt"); call !== null; call = call.nodeField("inlinedAt")) {
      if (this.own.has(call)) return;
      this.own.add(call);
      outermost = call;
    }
    const scope = outermost.nodeField("scope");
    if (this.own.has(scope)) return;
    if (enclosingSubprogram(outermost) !== this.subprogram)
      fail(inst, "this !dbg location belongs to another function's subprogram");
    this.own.add(scope);
  }

  private checkRecord(inst: Instruction, { name, operands }: DebugRecord): void {
    const [first] = operands;
    const described = operands[name === "dbg_label" ? 0 : 1];
    const location = operands[operands.length - 1];
    if (!(described instanceof MDNode && location instanceof MDNode))
      fail(inst, `the #${name} before this is malformed`);
    this.checkLocation(inst, location);
    if (enclosingSubprogram(described) !== enclosingSubprogram(location))
      fail(inst, `the variable and the location of the #${name} before this are in different subprograms`);
    const value = first instanceof ValueMetadata ? first.value : null;
    const home =
      value?.kind === "instruction" ? value.parent?.parent : value?.kind === "argument" ? value.parent : this.fn;
    if (home !== this.fn) fail(inst, `the #${name} before this describes a value that is not in this function`);
  }
}
