/** Variables, aliases and function headers. */

import { memoryAccess } from "../attributes.ts";
import { isZeroConstant } from "../constants.ts";
import { holdsScalableVector, isSized } from "../data-layout.ts";
import type { IRFunction } from "../function.ts";
import { GlobalAlias, type GlobalValue, type GlobalVariable, isGlobal, LINKAGES } from "../globals.ts";
import { mapped } from "../lists.ts";
import { i32, voidType } from "../types.ts";
import type { Value } from "../value.ts";
import { checkFunctionAttachments, checkVariableAttachments } from "./attachments.ts";
import { checkSignature } from "./attributes.ts";
import { checkSwiftError, INTRINSIC_ONLY, isForIntrinsics } from "./calls.ts";
import { fail } from "./fault.ts";
import { checkIntrinsicDeclaration } from "./intrinsics.ts";

function checkLinkage(value: GlobalValue): void {
  const { linkage, isDeclaration, comdat } = value;
  if (!LINKAGES.includes(linkage)) fail(value, `there is no linkage ${linkage}`);
  if (isDeclaration ? linkage !== "external" && linkage !== "extern_weak" : linkage === "extern_weak")
    fail(value, `a ${isDeclaration ? "declaration" : "definition"} cannot have ${linkage} linkage`);
  if (value.kind !== "global" && (linkage === "common" || linkage === "appending"))
    fail(value, `only a variable can have ${linkage} linkage`);
  if (comdat !== null && (isDeclaration || linkage === "available_externally" || linkage === "common"))
    fail(value, "only a definition that is not common can be in a comdat");
  if (value.dllStorage === "dllimport" && !isDeclaration && linkage !== "available_externally")
    fail(value, "a definition cannot be dllimport");
  if (
    value.dllStorage !== null &&
    (value.visibility === "hidden" || (value.dllStorage === "dllimport" && value.visibility !== "default"))
  )
    fail(value, `a ${value.dllStorage} symbol cannot be ${value.visibility}`);
  if (value.hasLocalLinkage && value.visibility !== "default")
    fail(value, `a symbol with ${linkage} linkage can have no visibility`);
}

function stripCasts(value: Value): Value {
  let stripped = value;
  while (stripped.kind === "expr" && ["bitcast", "addrspacecast", "getelementptr"].includes(stripped.opcode))
    stripped = stripped.operand(0);
  return stripped;
}

const SPECIAL_LIST = /^llvm\.(?:used|compiler\.used|global_[cd]tors)$/;

function checkSpecialList(variable: GlobalVariable): void {
  const { valueType, initializer, name } = variable;
  if (variable.linkage !== "appending") fail(variable, `@${name} needs appending linkage`);
  if (variable.hasUses) fail(variable, `nothing may use @${name}`);
  if (valueType.kind !== "array") return;
  if (name.endsWith("tors")) {
    const fields = valueType.element.kind === "struct" ? valueType.element.fields : [];
    if (fields.length !== 3 || fields[0] !== i32 || fields[1].kind !== "ptr")
      fail(variable, `@${name} must be an array of { i32, ptr, ptr }`);
    return;
  }
  if (valueType.element.kind !== "ptr") fail(variable, `@${variable.name} must be an array of pointers`);
  const members = initializer?.kind === "aggregate" ? initializer.elements.map(stripCasts) : [];
  if (members.length < valueType.length || members.some((member) => !isGlobal(member) || member.name === ""))
    fail(variable, `@${variable.name} must list named globals`);
}

export function checkVariable(variable: GlobalVariable): void {
  const { valueType, initializer, linkage, name } = variable;
  checkLinkage(variable);
  if (linkage === "appending" && valueType.kind !== "array") fail(variable, "only an array can have appending linkage");
  if (holdsScalableVector(valueType)) fail(variable, "a global cannot hold a scalable vector");
  if (variable.codeModel !== null && !/^(?:tiny|small|kernel|medium|large)$/.test(variable.codeModel))
    fail(variable, "a code model is tiny, small, kernel, medium or large");
  if (variable.attachments.length > 0) checkVariableAttachments(variable);
  if (initializer === null) return;
  if (initializer.type !== valueType) fail(variable, `the initializer has type ${initializer.type}, not ${valueType}`);
  if (!isSized(valueType)) fail(variable, `a variable of type ${valueType}, which has no size, cannot be initialised`);
  if (linkage === "common" && (variable.isConstant || !(isZeroConstant(initializer) || initializer.kind === "bytes")))
    fail(variable, "a common variable must start as zero, and cannot be constant");
  if (SPECIAL_LIST.test(name)) checkSpecialList(variable);
}

/** `sound` holds the aliases known to lead to a definition, so that a long chain is walked once. */
export function checkAlias(alias: GlobalAlias, sound: Set<Value>): void {
  checkLinkage(alias);
  const path = new Set<Value>([alias]);
  let target = stripCasts(alias.target);
  if (!isGlobal(alias.target) && alias.target.kind !== "expr")
    fail(alias, `the target of an ${alias.kind} must be a global or an expression`);
  if (alias.kind === "alias" && target.kind === "alias" && target.isInterposable)
    fail(alias, "an alias cannot stand for another that may be replaced");
  for (
    ;
    target instanceof GlobalAlias && target.kind === "alias" && !sound.has(target);
    target = stripCasts(target.target)
  ) {
    if (path.has(target)) fail(alias, "aliases cannot form a cycle");
    path.add(target);
  }
  const isElsewhere = alias.linkage === "available_externally";
  if (isGlobal(target) && (target.isDeclaration || (target.linkage === "available_externally") !== isElsewhere))
    fail(alias, `the target of an ${alias.kind} must be a definition, and available_externally only if it is too`);
  if (alias.kind === "ifunc" && (isElsewhere || target.kind === "global"))
    fail(alias, "an ifunc must be defined here, by a function");
  if (alias.kind === "ifunc" && target.kind === "function" && target.returnType.kind !== "ptr")
    fail(alias, "a resolver must return a pointer");
  for (const member of path) sound.add(member);
}

function checkConvention(fn: IRFunction): void {
  const { callingConvention: name, args } = fn;
  if (
    fn.functionType.variadic &&
    /^(?:fastcc|coldcc|intel_ocl_bicc|ptx_\w+|spir_kernel|amdgpu_(?:kernel|[chgpv]s))$/.test(name)
  )
    fail(fn, `a function with ${name} cannot be variadic`);
  if (fn.returnType !== voidType && (name === "spir_kernel" || name === "amdgpu_kernel"))
    fail(fn, `a function with ${name} must return void`);
  if (name === "amdgpu_kernel" && args.some(({ attributes }) => attributes.has("byval") || attributes.has("sret")))
    fail(fn, `a function with ${name} can have no byval or sret parameter`);
  if (name === "x86_intrcc" && args.length > 0 && !args[0].attributes.has("byval"))
    fail(fn, "the first parameter of an interrupt handler must be byval");
}

export function checkHeader(fn: IRFunction): void {
  const { args, intrinsic, attributes } = fn;
  checkLinkage(fn);
  checkSignature(
    fn,
    fn.functionType,
    mapped(args, (arg) => arg.attributes),
    (index) => args[index].type,
  );
  if (attributes.has("builtin")) fail(fn, "only a call can be builtin");
  if (attributes.has("jumptable") && fn.unnamedAddress !== "unnamed_addr") fail(fn, "jumptable needs unnamed_addr");
  if (fn.isDeclaration && (fn.personality !== null || fn.getMetadata("prof") !== null))
    fail(fn, "a declaration can have no personality and no !prof");
  if (fn.attachments.length > 0) checkFunctionAttachments(fn);
  if (fn.callingConvention !== "") checkConvention(fn);
  if (args.some((arg) => arg.attributes.has("writable")) && !memoryAccess(attributes, "argmem").endsWith("write"))
    fail(fn, "a function with a writable parameter must be allowed to write to its arguments");
  if (attributes.has("naked") && fn.module.llvmVersion >= 20 && args.some((arg) => arg.hasUses))
    fail(fn, "a naked function cannot use its parameters");
  if (intrinsic !== null) {
    checkIntrinsicDeclaration(fn, intrinsic);
    return;
  }
  for (const type of [fn.returnType, ...fn.functionType.params])
    if (INTRINSIC_ONLY.includes(type.kind)) fail(fn, `only an intrinsic can take or return ${type}`);
  for (const arg of args) {
    if (arg.type.kind === "label") fail(fn, "a parameter cannot be a label");
    if (isForIntrinsics(arg.attributes)) fail(fn, "immarg and elementtype are only for intrinsics");
    if (arg.attributes.has("swifterror")) checkSwiftError(arg);
  }
}
