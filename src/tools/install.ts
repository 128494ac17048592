/** Puts the runtime where transformed modules look for it. */
import { type Definition, DirectiveRunner } from "../js/directive.ts";
import { isProfiling } from "../js/node/builtin.ts";
import { inspectedClosure } from "../js/node/inspector.ts";
import { ProfiledRunner } from "../js/node/profile.ts";
import { inspectWith } from "../js/runtime/closures.ts";
import * as marks from "../js/runtime/marks.ts";
import type { Runner } from "../js/runtime/runner.ts";
import { GLOBAL } from "./selection.ts";

type Maker = (definition: Definition) => Runner;

/** Only here is the compiler loaded into the program's own thread. */
async function profilingMaker(): Promise<Maker> {
  const { Compiler } = await import("../js/compile/compiler.ts");
  return (definition) => {
    const { text, name, id } = definition;
    const compiler = new Compiler(text, name);
    return new ProfiledRunner(
      { text, name, identity: () => id, compile: (call, mayGuess) => compiler.compile(call, mayGuess) },
      definition,
    );
  };
}

export async function installRuntime(): Promise<void> {
  const kernel: Maker = isProfiling() ? await profilingMaker() : (definition) => new DirectiveRunner(definition);
  inspectWith(inspectedClosure);
  if (!(GLOBAL in globalThis)) Object.defineProperty(globalThis, GLOBAL, { value: { ...marks, kernel } });
}
