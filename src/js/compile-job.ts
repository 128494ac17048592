/** What the background does with a job. */
import type { Job, Reply } from "./background.ts";
import { Compiler } from "./compile/compiler.ts";
import { store } from "./compile/store.ts";
import { type Input, matchInputs } from "./runtime/inputs.ts";
import { messageOf, type Refusal } from "./runtime/refusal.ts";
import type { CallSketch } from "./sketch/format.ts";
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

/** Takes a small part of the time that compiling does. */
export const refusalOf = (text: string, name: string, sketch: CallSketch): Refusal | undefined =>
  new Compiler(text, name).learn(standInsFor(sketch));
