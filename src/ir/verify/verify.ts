/**
 * The verifier. It checks, in this order: variables and aliases (globals.ts); for each function its header, the
 * shape of its body and the dominance of uses (ssa.ts), each instruction's types and rules (instructions.ts,
 * calls.ts, intrinsics.ts, attachments.ts), its debug locations and its exception pads; all metadata that the
 * module reaches; and the module's flags.
 */

import type { BasicBlock } from "../basic-block.ts";
import { NEWEST_LLVM } from "../dialect.ts";
import type { IRFunction } from "../function.ts";
import type { GlobalValue } from "../globals.ts";
import { type Instruction, isCallLike } from "../instruction-types.ts";
import type { MDNode } from "../metadata.ts";
import type { Module } from "../module.ts";
import { Flag } from "../opcodes.ts";
import { errorAt } from "../source.ts";
import type { Pattern } from "../text/pattern.ts";
import { printInstruction, valueName } from "../text/print.ts";
import { IRError, type Value } from "../value.ts";
import { checkAttachments } from "./attachments.ts";
import { looksAtOperands } from "./calls.ts";
import { LocationChecker } from "./debug-locations.ts";
import { checkExceptionHandling } from "./exceptions.ts";
import { Fault, fail, type Subject } from "./fault.ts";
import { checkAlias, checkHeader, checkVariable } from "./globals.ts";
import { checkInstruction } from "./instructions.ts";
import { checkIntrinsicCall, checkIntrinsicDeclaration } from "./intrinsics.ts";
import { MetadataChecker } from "./metadata.ts";
import { checkNamedMetadata } from "./module-flags.ts";
import { checkSsa } from "./ssa.ts";

/** Without this flag LLVM ignores debug locations. */
const hasDebugInfo = (module: Module): boolean => module.flag("Debug Info Version") !== null;

/** Whether what the rules have just found in an instruction holds for all of its pattern that `isLikeTheFirst`. */
function speaksForPattern(inst: Instruction, pattern: Pattern): boolean {
  if (!isCallLike(inst)) return inst.opcode !== "ret" && (inst.flags & Flag.swifterror) === 0;
  // Intrinsics are spared some of the rules.
  return (inst.intrinsic === null || pattern.operands.at(-1) !== null) && !looksAtOperands(inst);
}

const isLikeTheFirst = (inst: Instruction): boolean => !isCallLike(inst) || inst.callee.kind === "function";

function checkInstructions(
  block: BasicBlock,
  metadata: MetadataChecker | null,
  locations: LocationChecker | null,
): void {
  const run = metadata?.run ?? -1;
  for (let inst = block.first; inst !== null; inst = inst.next) {
    const pattern = inst.pattern?.fits(inst) && isLikeTheFirst(inst) ? inst.pattern : null;
    const isRepeat = pattern !== null && pattern.soundIn === run;
    if (!isRepeat) {
      checkInstruction(inst, block.fn);
      if (metadata !== null && pattern !== null && speaksForPattern(inst, pattern)) pattern.soundIn = run;
    } else if (isCallLike(inst) && inst.intrinsic !== null) checkIntrinsicCall(inst, inst.intrinsic);
    if (inst.attachments.length > 0) checkAttachments(inst);
    if (!isRepeat || inst.attachments.length > 0 || inst.debugLoc !== null || inst.debugRecords.length > 0)
      metadata?.checkInstruction(inst);
    locations?.check(inst);
  }
}

function checkFunction(fn: IRFunction, metadata: MetadataChecker | null): void {
  fn.materialise();
  checkHeader(fn);
  checkSsa(fn);
  const locations = hasDebugInfo(fn.module) ? new LocationChecker(fn) : null;
  for (let block = fn.firstBlock; block !== null; block = block.next) checkInstructions(block, metadata, locations);
  checkExceptionHandling(fn);
}

/** @internal The steps of `verifyModule`. They throw a `Fault`. */
export class ModuleVerifier {
  private readonly metadata: MetadataChecker;
  private readonly owners = new Map<MDNode, IRFunction>();
  /** The globals named `llvm.*` among the first `arrived`. */
  private readonly reserved: GlobalValue[] = [];
  private arrived = 0;

  constructor(private readonly module: Module) {
    this.metadata = new MetadataChecker(module.llvmVersion <= NEWEST_LLVM);
  }

  checkVariables(): void {
    const soundAliases = new Set<Value>();
    for (const variable of this.module.globals) checkVariable(variable);
    for (const alias of this.module.aliases) checkAlias(alias, soundAliases);
  }

  checkFunction(fn: IRFunction): void {
    checkFunction(fn, this.metadata);
    const { subprogram } = fn;
    if (subprogram === null || fn.isDeclaration || !hasDebugInfo(this.module)) return;
    if ((this.owners.get(subprogram) ?? fn) !== fn) fail(fn, "two functions cannot share a subprogram");
    this.owners.set(subprogram, fn);
  }

  /** For bodies that will be gone when the rules on the uses of LLVM's own globals would be checked. */
  checkAlone(functions: readonly IRFunction[]): void {
    for (const fn of functions) this.checkFunction(fn);
    const { arrivals } = this.module;
    for (; this.arrived < arrivals.length; this.arrived++)
      if (arrivals[this.arrived].name.startsWith("llvm.")) this.reserved.push(arrivals[this.arrived]);
    for (const value of this.reserved) {
      if (value.firstUse === null) continue;
      if (value.kind === "global") checkVariable(value);
      else if (value.kind === "function" && value.intrinsic !== null) checkIntrinsicDeclaration(value, value.intrinsic);
    }
  }

  checkMetadata(): void {
    const { module, metadata } = this;
    for (const value of module.globalValues) for (const { node } of value.attachments) metadata.check(node);
    for (const nodes of module.namedMetadata.values()) for (const node of nodes) metadata.check(node);
    checkNamedMetadata(module);
    metadata.checkUnreached(module.source?.nodes ?? []);
  }
}

function checkModule(module: Module): void {
  module.materialiseAll();
  const verifier = new ModuleVerifier(module);
  verifier.checkVariables();
  for (const fn of module.functions) verifier.checkFunction(fn);
  verifier.checkMetadata();
}

function describe(subject: Subject): string {
  if (subject.kind === "node") return `!${subject.tag || "{...}"}`;
  if (subject.kind === "block") return `${valueName(subject)} of ${valueName(subject.fn)}`;
  if (subject.kind !== "instruction") return valueName(subject);
  return subject.parent?.parent
    ? `${describe(subject.parent)}: ${printInstruction(subject)}`
    : `an instruction (${subject.opcode}) in no function`;
}

function reporting(module: Module, check: () => void): void {
  try {
    check();
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const { subject, reason } = error;
    if (module.source !== null && subject.offset >= 0) throw errorAt(module.source, subject.offset, reason);
    throw new IRError(`${reason}\n  in ${describe(subject)}`);
  }
}

/** Throws at the first fault: a `LocatedError` when its place came from text, and otherwise an `IRError`. */
export function verifyModule(module: Module): void {
  reporting(module, () => checkModule(module));
}

/** Like `verifyModule`, for one function, and without following its metadata. */
export function verifyFunction(fn: IRFunction): void {
  reporting(fn.module, () => checkFunction(fn, null));
}
