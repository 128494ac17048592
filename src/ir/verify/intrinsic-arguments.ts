/** What single intrinsics ask of their arguments, beyond a signature. */
import { isGlobal } from "../globals.ts";
import { type CallLike, isOpcode } from "../instruction-types.ts";
import { primitiveBits, scalarType, type Type } from "../types.ts";
import type { Value } from "../value.ts";
import { fail } from "./fault.ts";

const ROUNDING = /^round\.(?:dynamic|tonearest|tonearestaway|downward|upward|towardzero)$/;
const EXCEPTIONS = /^fpexcept\.(?:ignore|maytrap|strict)$/;
/** Their last pointer needs the type that it points to. */
const EXCLUSIVE_ACCESS = /^(?:aarch64\.(?:lda?|stl?)xr|arm\.(?:ldr|lda|str|stl)ex)$/;
/** Targets' own intrinsics, and which of their arguments go into the instruction's encoding; from the end if negative. */
const IMMEDIATES: readonly (readonly [RegExp, readonly number[]])[] = [
  [/^arm\.cdp2?$/, [0, 1, 2, 3, 4, 5]],
  [/^arm\.m(?:cr|rc)2?$/, [0, 1, -3, -2, -1]],
  [/^arm\.m(?:crr|rrc)2?$/, [0, 1, -1]],
  [/^arm\.(?:ld|st)c2?l?$/, [0, 1]],
  [/^arm\.space$/, [0]],
  [/^s390\.vfi[ds]b$/, [1, 2]],
  [/^s390\.(?:vf(?:max|min|tci)[ds]b|v(?:strc|fae)z?[bhf]s?|verim[bhfg]|lcbb|vlbb|vpdi|vmslg|vsldb?|vsrd)$/, [-1]],
];
/** They move two, three or four registers of one type. */
const STRUCTURED_ACCESS = /^aarch64\.neon\.(?:ld|st)(?:1x)?[234](?:lane|r)?$/;
const MAX_CASTS = 8;
const ALL_FLOAT_CLASSES = 1023;

/** Zero for a scalar. */
const lanesOf = (type: Type): number => (type.kind === "vector" ? type.length : 0);

function numberAt(call: CallLike, index: number): number | null {
  const value = call.args[index];
  return value?.kind === "int" ? value.number : null;
}

function checkAtMost(call: CallLike, index: number, most: number): void {
  const number = numberAt(call, index);
  if (number === null || number < 0 || number > most)
    fail(call, `argument ${index + 1} must be a constant from 0 to ${most}`);
}

function metadataStrings(call: CallLike): string[] {
  return call.args.flatMap((arg) =>
    arg.kind === "metadata" && typeof arg.metadata === "string" ? [arg.metadata] : [],
  );
}

function checkSubvector(call: CallLike, whole: Type, part: Type): void {
  const index = numberAt(call, call.argCount - 1);
  if (whole.kind !== "vector" || part.kind !== "vector" || whole.element !== part.element)
    fail(call, "the vector and its part must have one element type");
  if (index === null || index % part.length !== 0)
    fail(call, "the index must be a constant multiple of the part's length");
  if (whole.scalable === part.scalable && index + part.length > whole.length)
    fail(call, "the part overruns the vector");
}

/** `rows` and `columns` are the positions of those arguments. */
function checkMatrix(call: CallLike, matrix: Type, rows: number, columns: number): void {
  if ((numberAt(call, rows) ?? Number.NaN) * (numberAt(call, columns) ?? Number.NaN) !== lanesOf(matrix))
    fail(call, `the numbers of rows and columns must be constants that fill ${matrix}`);
}

/** Of `memcpy.element.unordered.atomic` and its kin. */
function checkAtomicTransfer(call: CallLike): void {
  const size = numberAt(call, 3);
  if (size === null || size <= 0 || (size & (size - 1)) !== 0)
    fail(call, "the size of an element must be a constant power of two");
  if (
    call.args.some(
      ({ type }, index) => type.kind === "ptr" && (call.paramAttributes[index]?.integer("align") ?? 0) < size,
    )
  )
    fail(call, "each pointer must be aligned to the size of an element");
}

/** `isRight` is asked of the argument without its casts. A missing argument is a fault too. */
function checkOrigin(call: CallLike, index: number, what: string, isRight: (value: Value) => boolean): void {
  let value: Value | undefined = call.args[index];
  // Unreachable code may define a pointer by itself.
  for (let step = 0; step < MAX_CASTS && (value?.kind === "instruction" || value?.kind === "expr"); step++)
    if (["bitcast", "addrspacecast", "getelementptr"].includes(value.opcode)) value = value.operand(0);
  if (value === undefined || !isRight(value))
    fail(call, `argument ${index + 1} of llvm.${call.intrinsic} must be ${what}`);
}

const isSlot = (value: Value): boolean => isOpcode(value, "alloca");
const isFunction = (value: Value): boolean => value.kind === "function";

function checkFamily(call: CallLike, name: string): void {
  if (name.startsWith("constrained.")) {
    const strings = metadataStrings(call);
    if (!EXCEPTIONS.test(strings.at(-1) ?? "")) fail(call, "the last argument must say how exceptions behave");
    if (strings.some((text) => text.startsWith("round.") && !ROUNDING.test(text)))
      fail(call, "there is no such rounding mode");
  } else if (/^[su](?:mul|div)\.fix(?:\.sat)?$/.test(name))
    checkAtMost(call, 2, primitiveBits(scalarType(call.type)) - (name.startsWith("s") ? 1 : 0));
  else if (/^(?:[su]cmp|ll?round|ll?rint|vp\.(?:fp\w+|[su]itofp|[sz]ext|trunc|ptrtoint|inttoptr))$/.test(name)) {
    if (call.argCount === 0 || lanesOf(call.operand(0).type) !== lanesOf(call.type))
      fail(call, `the result of llvm.${name} must have as many lanes as its operand`);
    if (/^[su]cmp$/.test(name) && primitiveBits(scalarType(call.type)) < 2)
      fail(call, `the result of llvm.${name} needs at least 2 bits`);
  } else if (EXCLUSIVE_ACCESS.test(name) && !call.paramAttributes[call.argCount - 1]?.has("elementtype"))
    fail(call, `the pointer of llvm.${name} needs elementtype`);
  else if (STRUCTURED_ACCESS.test(name)) {
    const types = [...(call.type.kind === "struct" ? call.type.fields : []), ...call.args.map(({ type }) => type)];
    if (new Set(types.filter(({ kind }) => kind === "vector")).size > 1)
      fail(call, `the vectors of llvm.${name} must have one type`);
  }
  for (const index of IMMEDIATES.find(([names]) => names.test(name))?.[1] ?? [])
    if (call.args.at(index)?.kind !== "int")
      fail(call, `argument ${(index < 0 ? call.argCount : 0) + index + 1} of llvm.${name} must be a constant`);
}

export function checkIntrinsicArguments(call: CallLike, fullName: string): void {
  const name = fullName.startsWith("experimental.") ? fullName.slice("experimental.".length) : fullName;
  switch (name) {
    case "lifetime.start":
    case "lifetime.end": {
      // The form without a size.
      const slot = call.argCount === 1 ? call.operand(0) : null;
      if (slot !== null && slot.kind !== "poison" && !isSlot(slot)) fail(call, `llvm.${name} takes an alloca`);
      break;
    }
    case "dbg.declare":
    case "dbg.value":
      // By far the commonest, and spared the patterns below.
      break;
    case "va_start":
      if (!call.fn.functionType.variadic && call.fn.module.llvmVersion >= 21)
        fail(call, "llvm.va_start needs a variadic function");
      break;
    case "stackprotector":
      checkOrigin(call, 1, "an alloca", isSlot);
      break;
    case "init.trampoline":
      checkOrigin(call, 1, "a function", isFunction);
      break;
    case "localrecover":
      checkOrigin(call, 0, "a function", isFunction);
      break;
    case "threadlocal.address":
      if (call.fn.module.llvmVersion >= 19)
        checkOrigin(call, 0, "thread-local", (value) => isGlobal(value) && value.threadLocal !== null);
      break;
    case "get.vector.length":
      if ((numberAt(call, 1) ?? 0) <= 0) fail(call, "the number of lanes must be a positive constant");
      break;
    case "preserve.array.access.index":
    case "preserve.struct.access.index":
      if (!call.paramAttributes[0]?.has("elementtype")) fail(call, `the pointer of llvm.${name} needs elementtype`);
      break;
    case "prefetch":
      checkAtMost(call, 1, 1);
      checkAtMost(call, 2, 3);
      break;
    case "is.fpclass":
      checkAtMost(call, 1, ALL_FLOAT_CLASSES);
      break;
    case "frameaddress":
    case "returnaddress":
      if (numberAt(call, 0) === null) fail(call, `argument 1 of llvm.${name} must be a constant`);
      break;
    case "fptrunc.round": {
      const [mode = ""] = metadataStrings(call);
      if (!ROUNDING.test(mode) || mode === "round.dynamic") fail(call, `llvm.${name} needs a fixed rounding mode`);
      break;
    }
    case "stackmap":
    case "patchpoint":
    case "patchpoint.void":
      if (!call.functionType.variadic) fail(call, `llvm.${fullName} must be variadic`);
      break;
    case "matrix.transpose":
      checkMatrix(call, call.type, 1, 2);
      break;
    case "matrix.multiply":
      checkMatrix(call, call.type, 2, 4);
      break;
    case "matrix.column.major.load":
      checkMatrix(call, call.type, call.argCount - 2, call.argCount - 1);
      break;
    case "matrix.column.major.store":
      checkMatrix(call, call.args[0]?.type ?? call.type, call.argCount - 2, call.argCount - 1);
      break;
    case "bswap":
      if (primitiveBits(scalarType(call.type)) % 16 !== 0) fail(call, "llvm.bswap needs an even number of bytes");
      break;
    case "gc.result":
    case "gcroot":
    case "gcread":
    case "gcwrite":
      if (call.fn.gc === null) fail(call, `llvm.${name} needs a function with a garbage collector`);
      break;
    case "vector.extract":
      if (call.argCount === 2) checkSubvector(call, call.operand(0).type, call.type);
      break;
    case "vector.insert":
      if (call.argCount === 3) checkSubvector(call, call.type, call.operand(1).type);
      break;
    case "localescape":
      if (
        call.block.previous !== null ||
        call.callee.instructionUsers.some((other) => other !== call && other.parent === call.parent)
      )
        fail(call, "llvm.localescape may be called once, in the entry block");
      for (let index = 0; index < call.argCount; index++) checkOrigin(call, index, "an alloca", isSlot);
      break;
    case "stepvector":
      if (call.type.kind !== "vector" || call.type.element.kind !== "int" || call.type.element.bits < 8)
        fail(call, "a step vector holds integers of at least 8 bits");
      break;
    case "memcpy.element.unordered.atomic":
    case "memmove.element.unordered.atomic":
    case "memset.element.unordered.atomic":
      checkAtomicTransfer(call);
      break;
    case "get.active.lane.mask":
      if (primitiveBits(scalarType(call.type)) !== 1) fail(call, "a lane mask is a vector of i1");
      break;
    case "guard":
    case "deoptimize":
      if (!call.bundles.some(({ tag }) => tag === "deopt")) fail(call, `llvm.${name} needs a "deopt" bundle`);
      if (name.endsWith("deoptimize") && call.next?.opcode !== "ret")
        fail(call, `llvm.${name} must be followed by ret`);
      break;
    case "gc.statepoint":
      if (!call.paramAttributes[2]?.has("elementtype")) fail(call, "the callee of a statepoint needs elementtype");
      break;
    case "noalias.scope.decl": {
      const [list] = call.args;
      const scopes = list?.kind === "metadata" && typeof list.metadata === "object" ? list.metadata : null;
      if (scopes?.kind !== "node" || scopes.operands.length !== 1) fail(call, `llvm.${name} takes a list of one scope`);
      break;
    }
    default:
      checkFamily(call, name);
  }
}
