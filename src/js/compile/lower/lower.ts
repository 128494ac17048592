/** From a function's source and one call's arguments to a module of IR. */

import { constInt, functionType, type IRFunction, i32, Module, type Value } from "../../../ir/index.ts";
import { KERNEL_TRIPLE } from "../../../target/sandbox.ts";
import { targetWasm } from "../../../wasm/target.ts";
import { type Contract, ENTRY } from "../../runtime/contract.ts";
import { CALL } from "../../runtime/inputs.ts";
import { within } from "../../runtime/ranges.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { Inputs } from "../inputs.ts";
import { defineRemainder } from "../numbers/maths.ts";
import { constantOf } from "../numbers/number.ts";
import { namesIn, type Source } from "../source.ts";
import { onlyLooksAtArguments, runFunction } from "./calls.ts";
import { KernelEmitter } from "./emitter.ts";
import { numberOf } from "./expressions.ts";
import { Knowledge, Restart } from "./knowledge.ts";
import { clearStrays } from "./lookups.ts";
import { exampleOf, openCells, parameterTypes, readInput } from "./outside.ts";
import { settleSizes } from "./sizes.ts";
import type { JsValue } from "./values.ts";

const MAX_RESTARTS = 200;
const MAX_ROUNDS = 60;
/** WebAssembly allows a thousand. */
const MAX_PARAMETERS = 500;

export interface Lowered {
  readonly fn: IRFunction;
  /** The integers among its parameters, in the call that it is compiled for. */
  readonly example: ReadonlyMap<Value, bigint> | undefined;
  /** The arrays among its parameters whose elements lie end to end, each with the factors of its size in bytes. */
  readonly arrays: ReadonlyMap<Value, readonly Value[]>;
  readonly contract: Contract;
  /** Where guesses are allowed: adds an exit for one that is made later, and gives its number. */
  readonly wrongGuess: (() => number) | undefined;
}

function round(source: Source, inputs: Inputs, knowledge: Knowledge): KernelEmitter {
  const fn = targetWasm(new Module()).addFunction(ENTRY, functionType(i32, inputs.list.flatMap(parameterTypes)));
  fn.module.targetTriple = KERNEL_TRIPLE;
  const e: KernelEmitter = new KernelEmitter(fn, source, inputs, knowledge);
  const { node } = source;
  knowledge.startRound();
  if (fn.args.length > MAX_PARAMETERS) e.refuse(`reads more than ${MAX_PARAMETERS} numbers and arrays from outside`);
  if (node.type === "ClassExpression") return e.refuse("is a class");
  const { params } = node;
  const argument = (key: number | string, name = ""): JsValue =>
    readInput(e, inputs.find({ parent: CALL, via: "argument", key }), name);
  const takesAll = params.at(-1)?.type === "RestElement" || onlyLooksAtArguments(node);
  const length = takesAll ? constantOf(numberOf(e, argument("length"))) : params.length;
  const args = Array.from({ length: length ?? 0 }, (_, at) => argument(at, namesIn(params[at] ?? null)[0]));
  openCells(e);
  clearStrays(e);
  runFunction(e, node, args, undefined);
  e.halfSwap?.refuse();
  // A new input may be another's alias, or overlap it.
  if (inputs.list.length > e.knownInputs) knowledge.isSettled = false;
  if (knowledge.isSettled) {
    for (const check of e.lastChecks) check();
    settleSizes(e);
  }
  return e;
}

function flatArrays({ read }: KernelEmitter): Lowered["arrays"] {
  const arrays = [...read.values()].filter((value) => value.kind === "array");
  return new Map(
    arrays
      .filter(({ layout, objects }) => layout === "flat" && objects === undefined)
      .map(({ pointer, element, length, widths }) => [
        pointer,
        [constInt(i32, element.bytes), ...[length, ...widths].map(({ ir }) => ir)],
      ]),
  );
}

function finish(e: KernelEmitter): Lowered {
  const { fn, exits, endings, methods, knowledge, inputs } = e;
  const remainder = fn.module.getFunction("remainder");
  if (remainder !== null) {
    remainder.attributes = remainder.attributes.with("noinline");
    e.b.atEnd(remainder.addBlock());
    defineRemainder(e, remainder.args[0], remainder.args[1]);
  }
  for (const { input: index, isRead, isWritten, isViewed, contents } of knowledge.storages.values()) {
    if (index === undefined) continue;
    const input = inputs.list[index];
    if (isRead || isWritten) input.access = isWritten ? "written" : "read";
    // The code is right for all that it may store itself; and if that is anything, no call need look.
    const { shape, contents: assumed } = input;
    if (assumed && shape.kind === "array")
      input.contents = isViewed || !contents || within(shape.element, contents) ? undefined : contents;
  }
  const { source } = e.frame;
  const exit = {
    ...new Refusal("a loop is not of the form that it seemed to be", source.placeOf(source.node)),
    failure: "guess" as const,
  };
  const wrongGuess = e.mayGuess ? (): number => exits.push(exit) - 1 : undefined;
  return {
    fn,
    wrongGuess,
    example: exampleOf(e),
    arrays: flatArrays(e),
    contract: { exits, endings, methods: [...methods.values()] },
  };
}

/** Throws a `Refusal` for what cannot be compiled. Unless it `mayGuess`, the code gives up only where it must. */
export function lowerKernel(source: Source, inputs: Inputs, mayGuess: boolean): Lowered {
  const knowledge = new Knowledge(mayGuess);
  let [rounds, restarts] = [0, 0];
  while (++rounds <= MAX_ROUNDS && restarts <= MAX_RESTARTS) {
    try {
      const e = round(source, inputs, knowledge);
      if (knowledge.isSettled) return finish(e);
    } catch (thrown) {
      if (thrown instanceof Restart) {
        [rounds, restarts] = [0, restarts + 1];
        knowledge.restart(thrown);
        if (thrown.resetsInputs) inputs.reset();
        // A round that has already corrected something may have been refused for what it took for granted.
      } else if (!(thrown instanceof Refusal) || knowledge.isSettled || rounds === MAX_ROUNDS) throw thrown;
    }
  }
  throw new Refusal("the function has variables whose types do not settle", source.placeOf(source.node));
}
