/** Puts the runtime where transformed modules look for it. */
import { type Definition, DirectiveRunner } from "../js/directive.ts";
import { inspectedClosure } from "../js/node/inspector.ts";
import { inspectWith } from "../js/runtime/closures.ts";
import * as marks from "../js/runtime/marks.ts";
import { GLOBAL } from "./selection.ts";

export function installRuntime(
  kernel = (definition: Definition): DirectiveRunner => new DirectiveRunner(definition),
): void {
  inspectWith(inspectedClosure);
  if (!(GLOBAL in globalThis)) Object.defineProperty(globalThis, GLOBAL, { value: { ...marks, kernel } });
}
