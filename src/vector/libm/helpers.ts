/** The functions that libm in lanes adds to a module, and those of the library that they call. */
import {
  type FunctionType,
  functionType,
  IRBuilder,
  type IRFunction,
  type Module,
  stringAttribute,
  type Type,
} from "../../ir/index.ts";
import { EXTENSIONS, featuresFor } from "../../target/extensions.ts";
import type { LibmFunction } from "../../target/libm.ts";

/** A builder in a new function. Only code for a processor with vectors of this width, and with FMA, may call it. */
export function addLibmHelper(module: Module, name: string, type: FunctionType, vectorBits: number): IRBuilder {
  const fn = module.addFunction(name, type);
  const extensions = EXTENSIONS.filter(({ machine }) => machine.vectorBits <= vectorBits);
  const features = extensions.flatMap((extension) => featuresFor(extension, module.llvmVersion));
  fn.linkage = "internal";
  fn.attributes = fn.attributes.with(
    "noinline",
    "nounwind",
    "uwtable",
    stringAttribute("target-features", features.join()),
  );
  return new IRBuilder(fn.addBlock("entry"));
}

export function libraryFunction(module: Module, { symbol, type, arity }: LibmFunction): IRFunction {
  return module.declareFunction(symbol, functionType(type, new Array<Type>(arity).fill(type)));
}
