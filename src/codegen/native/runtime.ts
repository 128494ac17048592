/** The few functions that fast versions call. Each is copied into a module that needs it, so there is no library to link. */
import {
  arrayType,
  constZero,
  type GlobalVariable,
  type IRFunction,
  i8,
  type Module,
  parseModule,
  type Value,
} from "../../ir/index.ts";
import { cloneBlocks } from "../../transforms/edit/clone.ts";

/** Zeroed bytes, of which the linker keeps one copy for the program or the shared library. They take no room in its file. */
function commonBytes(module: Module, { name, valueType, align }: GlobalVariable): GlobalVariable {
  const known = module.getGlobal(name);
  if (known !== null) return known;
  const type = arrayType(module.dataLayout.allocSize(valueType), i8);
  return Object.assign(module.addGlobal(name, type, constZero(type)), {
    linkage: "common",
    visibility: "hidden",
    dsoLocal: true,
    align,
  });
}

/** The function `name` of the IR in `text`, in the module of `user`. It may use the text's variables, and call nothing. */
export function runtimeFunction(user: IRFunction, name: string, text: string): IRFunction {
  const { module } = user;
  const known = module.getFunction(name);
  if (known !== null) return known;
  const source = parseModule(text);
  const original = source.getFunction(name) as IRFunction;
  const fn = module.addFunction(name, original.functionType);
  fn.linkage = "internal";
  fn.returnAttributes = original.returnAttributes;
  fn.attributes = original.attributes.with(...user.attributes.list.filter(({ name }) => name === "uwtable"));
  const map = new Map<Value, Value>([
    ...original.args.map((arg) => [arg, fn.args[arg.index]] as const),
    ...source.globals.map((variable) => [variable, commonBytes(module, variable)] as const),
  ]);
  cloneBlocks(original.blocks, fn, map);
  return fn;
}
