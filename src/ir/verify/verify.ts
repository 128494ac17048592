/**
 * The verifier. It checks, in this order: variables and aliases (globals.ts); for each function its header, the
 * shape of its body and the dominance of uses (ssa.ts), each instruction's types and rules (instructions.ts,
 * calls.ts, intrinsics.ts, attachments.ts), its debug locations and its exception pads; all metadata that the
 * module reaches; and the module's flags.
 */

import { NEWEST_LLVM } from "../dialect.ts";
import type { IRFunction } from "../function.ts";
import { isCallLike } from "../instruction-types.ts";
import type { MDNode } from "../metadata.ts";
import type { Module } from "../module.ts";
import { errorAt } from "../source.ts";
import { printInstruction, valueName } from "../text/print.ts";
import { IRError, type Value } from "../value.ts";
import { checkAttachments } from "./attachments.ts";
import { LocationChecker } from "./debug-locations.ts";
import { checkExceptionHandling } from "./exceptions.ts";
import { Fault, fail, type Subject } from "./fault.ts";
import { checkAlias, checkHeader, checkVariable } from "./globals.ts";
import { checkInstruction } from "./instructions.ts";
import { MetadataChecker } from "./metadata.ts";
import { checkNamedMetadata } from "./module-flags.ts";
import { checkSsa } from "./ssa.ts";

/** Without this flag LLVM ignores debug locations. */
const hasDebugInfo = (module: Module): boolean => module.flag("Debug Info Version") !== null;

function checkFunction(fn: IRFunction, metadata: MetadataChecker | null): void {
  fn.materialise();
  checkHeader(fn);
  checkSsa(fn);
  const locations = hasDebugInfo(fn.module) ? new LocationChecker(fn) : null;
  for (let block = fn.firstBlock; block !== null; block = block.next)
    for (let inst = block.first; inst !== null; inst = inst.next) {
      // The rules of calls and of slots look further than their operands' types.
      const pattern = inst.opcode !== "alloca" && !isCallLike(inst) && inst.pattern?.fits(inst) ? inst.pattern : null;
      const isRepeat = metadata !== null && pattern?.soundIn === metadata;
      if (!isRepeat) {
        checkInstruction(inst, fn);
        if (inst.attachments.length > 0) checkAttachments(inst);
        if (pattern !== null) pattern.soundIn = metadata;
      }
      if (!isRepeat || inst.debugLoc !== null || inst.debugRecords.length > 0) metadata?.checkInstruction(inst);
      locations?.check(inst);
    }
  checkExceptionHandling(fn);
}

function checkModule(module: Module): void {
  module.materialiseAll();
  const metadata = new MetadataChecker(module.llvmVersion <= NEWEST_LLVM);
  const soundAliases = new Set<Value>();
  const subprograms = new Set<MDNode>();
  for (const variable of module.globals) checkVariable(variable);
  for (const alias of module.aliases) checkAlias(alias, soundAliases);
  for (const fn of module.functions) {
    checkFunction(fn, metadata);
    const { subprogram } = fn;
    if (subprogram === null || fn.isDeclaration || !hasDebugInfo(module)) continue;
    if (subprograms.has(subprogram)) fail(fn, "two functions cannot share a subprogram");
    subprograms.add(subprogram);
  }
  for (const value of module.globalValues) for (const { node } of value.attachments) metadata.check(node);
  for (const nodes of module.namedMetadata.values()) for (const node of nodes) metadata.check(node);
  checkNamedMetadata(module);
  metadata.checkUnreached(module.source?.nodes ?? []);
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
