/** Runs a module's `main` with the C library. */
import {
  type Constant,
  ConstantExpr,
  constBool,
  constInt,
  constZero,
  type FunctionType,
  IRBuilder,
  i32,
  type Module,
  ptr,
  type Type,
} from "../../ir/index.ts";
import { InputError } from "../../support/located-error.ts";
import { type HostFunction, Program } from "../compile.ts";
import { emitWasm } from "../emit.ts";
import { CONSTRUCTORS, DESTRUCTORS } from "../structors.ts";
import { mathFunctions, settingErrno } from "./math.ts";
import { numberFunctions } from "./numbers.ts";
import { type Library, Process, Termination, type World } from "./process.ts";
import { STREAMS, Streams, streamFunctions } from "./stdio.ts";
import { ABORTED, allocationFunctions, randomFunctions, searchFunctions, systemFunctions } from "./stdlib.ts";
import { characterFunctions, stringFunctions } from "./string.ts";
import { refuseHandlers, THROWER } from "./unwinding.ts";

/** As on Linux. */
const STACK_BYTES = 8 << 20;
const EXACT_FUNCTIONS = /^(sqrt|fabs|floor|ceil|trunc|rint|nearbyint|round)f?$/;
/** The headers of glibc and of macOS rename some functions, by the version of the standard. */
const DECORATION = /^__isoc\d+_|^\p{Cc}_|\$\w+$/gu;

function defineVariables(module: Module): void {
  const define = (name: string, make: (type: Type) => Constant): void => {
    const variable = module.getGlobal(name);
    if (variable?.isDeclaration) variable.initializer = make(variable.valueType);
  };
  for (const [name, stream] of Object.entries(STREAMS))
    for (const spelling of [name, `__${name}p`])
      define(spelling, () => new ConstantExpr("inttoptr", ptr, [constInt(i32, stream)]));
  define("__dso_handle", constZero);
  // Classes with virtual functions mention these tables, which only `dynamic_cast` and exceptions would read.
  for (const { name } of module.globals) if (name.startsWith("_ZTVN10__cxxabiv1")) define(name, constZero);
}

/** The functions that are a few instructions get bodies, which saves a call into JavaScript. */
function defineInstructions(module: Module, readsErrno: boolean): void {
  for (const fn of module.functions) {
    const isInteger = /^l{0,2}abs$/.test(fn.name);
    const operator = isInteger ? "abs" : EXACT_FUNCTIONS.exec(fn.name)?.[1];
    if (operator === undefined || !fn.isDeclaration || fn.returnType.kind !== (isInteger ? "int" : "float")) continue;
    if (readsErrno && operator === "sqrt") continue;
    if (fn.args.length !== 1 || fn.args[0].type !== fn.returnType) continue;
    const builder = new IRBuilder(fn.addBlock());
    builder.ret(builder.intrinsic(operator, [fn.returnType], isInteger ? [...fn.args, constBool(false)] : fn.args));
  }
}

function libraryOf(process: Process, streams: Streams, module: Module): Library {
  const throwers = module.functions.flatMap(({ name }) => {
    const error = THROWER.exec(name)?.[1];
    return error === undefined ? [] : [[name, (): never => abortWith(`uncaught exception: ${error}`)]];
  });
  const abortWith = (message: string): never => {
    streams.write(STREAMS.stderr, `${message}\n`);
    throw new Termination(ABORTED);
  };
  const assertionFailed = (condition: number, file: number, line: number, fn: number): never =>
    abortWith(`${process.text(file)}:${line}: ${process.text(fn)}: Assertion \`${process.text(condition)}' failed.`);
  return {
    ...Object.fromEntries(throwers),
    ...mathFunctions(process),
    ...allocationFunctions(process),
    ...numberFunctions(process),
    ...randomFunctions(),
    ...searchFunctions(process),
    ...systemFunctions(process),
    ...characterFunctions(process),
    ...stringFunctions(process),
    ...streamFunctions(process, streams, module),
    __assert_fail: assertionFailed,
    __assert_rtn: (fn, file, line, condition) => assertionFailed(condition, file, line, fn),
  };
}

/** Converts between the library's numbers and the types with which the module declares a function. */
function adapt(fn: Library[string], { params, returnType }: FunctionType, process: Process): HostFunction {
  const resultBits =
    returnType.kind === "ptr" ? 8 * process.wordBytes : returnType.kind === "int" ? returnType.bits : 0;
  // What follows the declared parameters is the address of the variadic arguments.
  const convert = (arg: number | bigint, index: number): number =>
    typeof arg === "number" && (params[index] ?? ptr).kind === "ptr" ? arg >>> 0 : Number(arg);
  return (...args: (number | bigint)[]): unknown => {
    const result = fn(...args.map(convert)) ?? 0;
    if (typeof result === "bigint") return resultBits > 32 ? result : Number(BigInt.asIntN(32, result));
    return resultBits > 32 ? BigInt(Number(result) || 0) : result;
  };
}

function argumentsOfMain(process: Process, { params }: FunctionType): (number | bigint)[] {
  const { world, wordBytes } = process;
  const listOf = (strings: readonly string[]): number => {
    const pointers = [...strings.map((text) => process.newString(new TextEncoder().encode(text))), 0];
    const list = process.allocate(pointers.length * wordBytes);
    for (const [index, pointer] of pointers.entries()) process.store(list + index * wordBytes, pointer);
    return list;
  };
  const settings = Object.entries(params.length > 2 ? world.environment : {}).map((entry) => entry.join("="));
  const values = [world.args.length, listOf(world.args), listOf(settings)];
  return params.map((type, index) => {
    const bits = type.kind === "int" ? type.bits : 8 * wordBytes;
    return bits > 32 ? BigInt(values[index] ?? 0) : values[index];
  });
}

/** Returns the exit status. A trap is thrown as it is, after the output so far. The module is used up. */
export function runMain(module: Module, world: World): number {
  const main = ["main", "__main_argc_argv"]
    .map((name) => module.getFunction(name))
    .find((fn) => fn && !fn.isDeclaration);
  if (!main) throw new InputError("there is no function main to run");
  defineVariables(module);
  refuseHandlers(module);
  const readsErrno = ["__errno_location", "__error"].some((name) => module.getFunction(name) !== null);
  defineInstructions(module, readsErrno);
  const process: Process = new Process(world, module.dataLayout.pointerBits() / 8, () => program);
  const streams = new Streams(process);
  const library = new Map(Object.entries(libraryOf(process, streams, module)));
  const bytes = emitWasm(module, { exports: [main.name], stackBytes: STACK_BYTES, consume: true });
  const program: Program = new Program(bytes, (name) => {
    const plain = name.replace(DECORATION, "");
    const fn = library.get(name) ?? library.get(plain) ?? (readsErrno ? settingErrno(plain, process) : undefined);
    const declaration = module.getFunction(name);
    return fn && declaration ? adapt(fn, declaration.functionType, process) : undefined;
  });
  try {
    // Made now, since there may be no room left when it is first set.
    process.fail(0, undefined);
    process.exitHandlers.push(() => program.call(DESTRUCTORS));
    program.call(CONSTRUCTORS);
    const status = program.call(main.name, ...argumentsOfMain(process, main.functionType));
    return Number(library.get("exit")?.(Number(status ?? 0)));
  } catch (error) {
    if (error instanceof Termination) return error.status;
    throw error;
  } finally {
    streams.flush();
  }
}
