/** Variables, aliases and function headers. */

import { isZeroConstant } from "../constants.ts";
import { holdsScalableVector, isSized } from "../data-layout.ts";
import type { IRFunction } from "../function.ts";
import { GlobalAlias, type GlobalValue, type GlobalVariable, isGlobal } from "../globals.ts";
import { mapped } from "../lists.ts";

import { i32, voidType } from "../types.ts";
import type { Value } from "../value.ts";

import { checkSignature } from "./attributes.ts";
import { checkSwiftError, INTRINSIC_ONLY, isForIntrinsics } from "./calls.ts";
import { fail } from "./fault.ts";
import { checkIntrinsicDeclaration } from "./intrinsics.ts";

function checkLinkage(value: GlobalValue): void {
  const { linkage, isDeclaration, comdat } = value;
  if (isDeclaration ? linkage !== "external" && linkage !== "extern_weak" : linkage === "extern_weak")
    fail(value, `a ${isDeclaration ? "declaration" : "definition"} cannot have ${linkage} linkage`);
  if (value.kind !== "global" && (linkage === "common" || linkage === "appending"))
    fail(value, `only a variable can have ${linkage} linkage`);
  if (comdat !== null && (isDeclaration || linkage === "available_externally" || linkage === "common"))
    fail(value, "only a definition that is not common can be in a comdat");
  if (value.dllStorage === "dllimport" && !isDeclaration && linkage !== "available_externally")
    fail(value, "a definition cannot be dllimport");
  if (value.hasLocalLinkage && value.visibility !== "default")
    fail(value, `a symbol with ${linkage} linkage can have no visibility`);
}

function stripCasts(value: Value): Value {
  let stripped = value;
  while (stripped.kind === "expr" && ["bitcast", "addrspacecast", "getelementptr"].includes(stripped.opcode))
    stripped = stripped.operand(0);
  return stripped;
}

function checkUsedList(variable: GlobalVariable): void {
  const { valueType, initializer } = variable;
  if (valueType.kind !== "array") return;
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
  if ((variable.getMetadata("associated")?.operands.length ?? 1) !== 1) fail(variable, "!associated takes one operand");
  if (initializer === null) return;
  if (initializer.type !== valueType) fail(variable, `the initializer has type ${initializer.type}, not ${valueType}`);
  if (!isSized(valueType)) fail(variable, `a variable of type ${valueType}, which has no size, cannot be initialised`);
  if (linkage === "common" && (variable.isConstant || !(isZeroConstant(initializer) || initializer.kind === "bytes")))
    fail(variable, "a common variable must start as zero, and cannot be constant");
  if (/^llvm\.(?:used|compiler\.used|global_[cd]tors)$/.test(name) && linkage !== "appending")
    fail(variable, `@${name} needs appending linkage`);
  const entry = valueType.kind === "array" ? valueType.element : null;
  if (
    /^llvm\.global_[cd]tors$/.test(name) &&
    entry !== null &&
    !(
      entry.kind === "struct" &&
      entry.fields.length === 3 &&
      entry.fields[0] === i32 &&
      entry.fields[1]?.kind === "ptr"
    )
  )
    fail(variable, `@${name} must be an array of { i32, ptr, ptr }`);
  if (name === "llvm.used" || name === "llvm.compiler.used") checkUsedList(variable);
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
  if (isGlobal(target) && target.isDeclaration) fail(alias, `the target of an ${alias.kind} must be a definition`);
  if (alias.kind === "ifunc" && (alias.linkage === "available_externally" || target.kind === "global"))
    fail(alias, "an ifunc must be defined here, by a function");
  if (alias.kind === "ifunc" && target.kind === "function" && target.returnType.kind !== "ptr")
    fail(alias, "a resolver must return a pointer");
  for (const member of path) sound.add(member);
}

function checkConvention(fn: IRFunction): void {
  const { callingConvention: name, args } = fn;
  if (fn.functionType.variadic && /^(?:fastcc|coldcc|intel_ocl_bicc|ptx_\w+|(?:spir|amdgpu)_kernel)$/.test(name))
    fail(fn, `a function with ${name} cannot be variadic`);
  if (fn.returnType !== voidType && (name === "spir_kernel" || name === "amdgpu_kernel"))
    fail(fn, `a function with ${name} must return void`);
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
  const profile = fn.getMetadata("prof");
  if (profile !== null && (typeof profile.operands[0] !== "string" || profile.operands.length < 2))
    fail(fn, "!prof must be the name of its kind, and a count");
  if (fn.callingConvention !== "") checkConvention(fn);
  if (fn.returnType !== voidType && args.length > 0 && args[0].attributes.has("sret"))
    fail(fn, "a function whose first parameter is sret must return void");
  if (intrinsic !== null) {
    checkIntrinsicDeclaration(fn, intrinsic);
    return;
  }
  for (const type of [fn.returnType, ...fn.functionType.params])
    if (INTRINSIC_ONLY.includes(type.kind)) fail(fn, `only an intrinsic can take or return ${type}`);
  for (const arg of args) {
    if (isForIntrinsics(arg.attributes)) fail(fn, "immarg and elementtype are only for intrinsics");
    if (arg.attributes.has("swifterror")) checkSwiftError(arg);
  }
}
