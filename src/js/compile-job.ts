/** What the background does with a job. */
import type { Job, Reply } from "./background.ts";
import { Compiler } from "./compile/compiler.ts";
import { store } from "./compile/store.ts";
import { type Input, matchInputs } from "./runtime/inputs.ts";
import { messageOf } from "./runtime/refusal.ts";
import { standInsFor } from "./sketch/stand-ins.ts";

/** By their texts, what kernels' latest variants assume. */
const latest = new Map<string, readonly Input[]>();

export function compileJob({ text, name, sketch, earlier, mayGuess, isFollowUp }: Job): Reply {
  try {
    const [standIns, before] = [standInsFor(sketch), latest.get(text)];
    if (isFollowUp && before && matchInputs(before, standIns, true)) return {};
    const compiler = new Compiler(text, name);
    for (const call of earlier) compiler.learn(standInsFor(call));
    const variant = compiler.compile(standIns, mayGuess);
    latest.set(text, variant.inputs);
    return { variant: store(variant) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}
