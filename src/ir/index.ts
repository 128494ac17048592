/** The IR as the other layers see it. What the package exports is chosen in src/index.ts. */
export * from "./attributes.ts";
export * from "./basic-block.ts";
export * from "./constants.ts";
export * from "./data-layout.ts";
export * from "./function.ts";
export * from "./globals.ts";
export { createInstruction } from "./instruction-node.ts";
export * from "./instruction-types.ts";
export * from "./leaks.ts";
export * from "./metadata.ts";
export * from "./module.ts";
export * from "./opcodes.ts";
export * from "./types.ts";
export * from "./value.ts";
