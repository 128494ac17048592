/** What the background does with a job. */
import type { Job, Reply } from "./background.ts";
import { Compiler } from "./compile/compiler.ts";
import { store } from "./compile/store.ts";
import { messageOf } from "./runtime/refusal.ts";
import { standInsFor } from "./sketch/stand-ins.ts";

export function compileJob({ text, name, sketch, earlier, mayGuess }: Job): Reply {
  try {
    const compiler = new Compiler(text, name);
    for (const call of earlier) compiler.learn(standInsFor(call));
    return { variant: store(compiler.compile(standInsFor(sketch), mayGuess)) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}
