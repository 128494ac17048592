import type { Module } from "../ir/index.ts";

/** Whether a compiler has named itself in the module. Its habits are worth looking for only then. */
export function isWrittenBy(module: Module, compiler: "rustc" | "flang"): boolean {
  const idents = module.namedMetadata.get("llvm.ident") ?? [];
  return idents.some(({ operands: [name] }) => typeof name === "string" && name.includes(compiler));
}
