/** The few functions that generated code calls are copied into the module that needs them, so there is no library to link. */
import {
  arrayType,
  type Constant,
  constAggregate,
  constantElement,
  constInt,
  constZero,
  type GlobalValue,
  type IRFunction,
  i32,
  type Module,
  parseModule,
  ptr,
  structType,
  type Value,
} from "../../ir/index.ts";
import { cloneBlocks } from "../../transforms/edit/clone.ts";

/** The module's own declaration or definition if it has one, unless that is private to it and has the name by chance. */
function counterpart(module: Module, original: GlobalValue): GlobalValue {
  const known = module.lookup(original.name);
  if (known?.hasLocalLinkage) module.rename(known, `${known.name}.own`);
  else if (known !== null && (original.isDeclaration || !known.isDeclaration)) return known;
  // One that was declared ahead of its definition takes that definition's linkage.
  const own =
    module.lookup(original.name) ??
    (original.kind === "function"
      ? module.addFunction(original.name, original.functionType)
      : module.addGlobal(original.name, original.valueType, original.kind === "global" ? original.initializer : null));
  const { linkage, visibility, threadLocal, dsoLocal, attributes, align } = original;
  Object.assign(own, { linkage, visibility, threadLocal, dsoLocal, attributes, align });
  if (original.kind === "function" && own.kind === "function") {
    own.callingConvention = original.callingConvention;
    own.returnAttributes = original.returnAttributes;
  }
  return own;
}

/** Copies all of the IR in `text` into the module, and gives the functions that it defines. */
export function linkText(module: Module, text: string): IRFunction[] {
  const pairs = parseModule(text).globalValues.map((original) => [original, counterpart(module, original)] as const);
  const map = new Map<Value, Value>(pairs);
  return pairs.flatMap(([original, own]) => {
    if (original.isDeclaration || original.kind !== "function" || own.kind !== "function") return [];
    for (const arg of original.args) map.set(arg, own.args[arg.index]);
    cloneBlocks(original.blocks, own, map);
    return own;
  });
}

/** The function `name`, in the module of `user`. The text that defines it is linked in on first use. */
export function runtimeFunction(user: IRFunction, name: string, text: () => string): IRFunction {
  const { module } = user;
  const unwinding = user.attributes.list.filter(({ name }) => name === "uwtable");
  if (module.getFunction(name) === null)
    for (const fn of linkText(module, text())) fn.attributes = fn.attributes.with(...unwinding);
  return module.getFunction(name) as IRFunction;
}

/** Has `fn` run when the program or the library is loaded, or unloaded. The lowest priority is the outermost. */
export function addStructor(list: "llvm.global_ctors" | "llvm.global_dtors", fn: IRFunction, priority: number): void {
  const { module } = fn;
  const old = module.getGlobal(list);
  const length = old?.valueType.kind === "array" ? Number(old.valueType.length) : 0;
  const earlier = Array.from({ length }, (_, at) => constantElement(old?.initializer as Constant, at) as Constant);
  const own = constAggregate(structType([i32, ptr, ptr]), [constInt(i32, priority), fn, constZero(ptr)]);
  old?.erase();
  const type = arrayType(length + 1, own.type);
  module.addGlobal(list, type, constAggregate(type, [...earlier, own])).linkage = "appending";
}
