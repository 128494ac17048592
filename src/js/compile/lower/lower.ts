/** From a function's source and one call's arguments to a module of IR. */

import { AttributeSet, functionType, type IRFunction, i32, Module, ptr, type Value } from "../../../ir/index.ts";
import { targetWasm } from "../../../wasm/target.ts";
import { type Contract, ENTRY } from "../../runtime/contract.ts";
import { ARGUMENTS } from "../../runtime/inputs.ts";
import { within } from "../../runtime/ranges.ts";
import type { Inputs } from "../inputs.ts";
import { defineRemainder } from "../numbers/maths.ts";
import { constantOf } from "../numbers/number.ts";
import { namesIn, type Source } from "../source.ts";
import { runFunction } from "./calls.ts";
import { Emitter } from "./emitter.ts";
import { numberOf } from "./expressions.ts";
import { Knowledge } from "./knowledge.ts";
import { clearStrays } from "./lookups.ts";
import { exampleOf, parameterTypes, readInput } from "./outside.ts";

const MAX_ROUNDS = 60;
/** WebAssembly allows a thousand. */
const MAX_PARAMETERS = 500;

export interface Lowered {
  readonly fn: IRFunction;
  /** The integers among its parameters, in the call that it is compiled for. */
  readonly example: ReadonlyMap<Value, bigint> | undefined;
  readonly contract: Contract;
}

function round(source: Source, inputs: Inputs, knowledge: Knowledge): Emitter {
  const fn = targetWasm(new Module()).addFunction(ENTRY, functionType(i32, inputs.list.flatMap(parameterTypes)));
  // The host checks that what is written overlaps nothing else.
  for (const parameter of fn.args) if (parameter.type === ptr) parameter.attributes = AttributeSet.of("noalias");
  const e: Emitter = new Emitter(fn, source, inputs, knowledge);
  const { params } = source.node;
  if (fn.args.length > MAX_PARAMETERS) e.refuse(`reads more than ${MAX_PARAMETERS} numbers and arrays from outside`);
  knowledge.startRound();
  const given = (): number | undefined => constantOf(numberOf(e, readInput(e, inputs.find(ARGUMENTS, "length"), "")));
  const length = params.at(-1)?.type === "RestElement" ? given() : params.length;
  const args = Array.from({ length: length ?? 0 }, (_, at) =>
    readInput(e, inputs.find(ARGUMENTS, at), namesIn(params[at] ?? null)[0] ?? ""),
  );
  clearStrays(e);
  runFunction(e, source.node, args);
  e.halfSwap?.refuse();
  return e;
}

function finish(e: Emitter): Lowered {
  const { fn, exits, results, knowledge, inputs } = e;
  const remainder = fn.module.getFunction("remainder");
  if (remainder !== null) {
    remainder.attributes = remainder.attributes.with("noinline");
    e.b.atEnd(remainder.addBlock());
    defineRemainder(e, remainder.args[0], remainder.args[1]);
  }
  const written = new Set<number>();
  for (const { input, isWritten, contents } of knowledge.storages.values()) {
    if (input === undefined) continue;
    if (isWritten) written.add(input);
    // The code is right for all that it may store itself; and if that is anything, no call need look.
    const { shape, contents: assumed } = inputs.list[input];
    if (assumed && contents && shape.kind === "array")
      inputs.list[input].contents = within(shape.element, contents) ? undefined : contents;
  }
  return { fn, example: exampleOf(e), contract: { exits, results, written } };
}

/** Throws a `Refusal` for what cannot be compiled. Unless it `mayGuess`, the code gives up only where it must. */
export function lowerKernel(source: Source, inputs: Inputs, mayGuess: boolean): Lowered {
  const knowledge = new Knowledge(mayGuess);
  for (let rounds = 1; ; rounds++) {
    const e = round(source, inputs, knowledge);
    if (knowledge.isSettled) return finish(e);
    if (rounds === MAX_ROUNDS) e.refuse("has variables whose types do not settle");
  }
}
