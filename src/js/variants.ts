/** The versions of one kernel, each compiled for some types and sizes of arguments. */

import { History, Inputs } from "./compile/inputs.ts";
import { isSureToGain, type LoopReport, loopReportsOf } from "./compile/loop-reports.ts";
import { lowerKernel } from "./compile/lower/lower.ts";
import { Source } from "./compile/source.ts";
import { emit, optimise } from "./compile/translate.ts";
import type { Contract } from "./runtime/contract.ts";
import { Executable } from "./runtime/executable.ts";
import { type Call, type Input, matchInputs } from "./runtime/inputs.ts";
import { messageOf, type Place, Refusal } from "./runtime/refusal.ts";

export interface Variant {
  readonly inputs: readonly Input[];
  readonly loops: readonly LoopReport[];
  /** Whether it is likely to beat the engine, given enough work. */
  readonly isPromising: boolean;
  readonly code: Executable | Refusal;
}

export interface Match {
  readonly variant: Variant;
  readonly values: readonly unknown[];
}

/** A variant that the engine has yet to compile. */
interface Draft extends Omit<Variant, "code"> {
  readonly values: readonly unknown[];
  readonly code: Refusal | { readonly contract: Contract; readonly bytes: Uint8Array<ArrayBuffer> };
}

/** Until there are so many variants, an argument that is sometimes an integer gets one for that case. */
const EXACT_VARIANTS = 4;
const MAX_VARIANTS = 32;

export class Variants {
  readonly start: Place;
  private readonly list: Variant[] = [];
  private readonly history = new History();
  /** For each variant that made a wrong guess, one that makes none. */
  private readonly cautious = new Map<Variant, Variant>();
  private source: Source | undefined;

  constructor(
    private readonly text: string,
    name: string,
  ) {
    this.start = { function: name, line: 1, column: 1 };
  }

  private find(call: Call): Match | undefined {
    for (const isExact of this.list.length < EXACT_VARIANTS ? [true] : [true, false])
      for (const variant of this.list) {
        const values = matchInputs(variant.inputs, call, isExact || variant.code instanceof Refusal);
        if (values !== undefined) return { variant, values };
      }
    if (this.list.length < MAX_VARIANTS) return undefined;
    const code = new Refusal(`it has been called with more than ${MAX_VARIANTS} kinds of arguments`, this.start);
    return { variant: { inputs: [], loops: [], isPromising: false, code }, values: [] };
  }

  private draft(call: Call, mayGuess: boolean): Draft {
    const inputs = new Inputs(call, this.history, this.list.length >= EXACT_VARIANTS);
    const loops: LoopReport[] = [];
    const found = { inputs: inputs.list, values: inputs.values, loops };
    try {
      this.source ??= new Source(this.text, this.start.function);
      const lowered = lowerKernel(this.source, inputs, mayGuess);
      const { fn, contract } = lowered;
      let isSure = true;
      optimise(lowered, (outcome) => {
        loops.push(...loopReportsOf(outcome, this.start));
        isSure &&= isSureToGain(outcome);
      });
      const callsHost = fn.module.functions.some(({ name }) => /^(Math|modulo)/.test(name));
      const isPromising = !callsHost && loops.length > 0 && isSure;
      return { ...found, isPromising, code: { contract, bytes: emit(fn) } };
    } catch (error) {
      const code =
        error instanceof Refusal
          ? error
          : new Refusal(`Loopwright failed, which is a bug: ${messageOf(error)}`, this.start);
      return { ...found, isPromising: false, code };
    }
  }

  private refusedByEngine(error: unknown): Refusal {
    return new Refusal(`the engine would not compile WebAssembly: ${messageOf(error)}`, this.start);
  }

  private compile(call: Call, mayGuess: boolean): Match {
    const { code, values, ...rest } = this.draft(call, mayGuess);
    if (code instanceof Refusal) return { variant: { ...rest, code }, values };
    try {
      const executable = new Executable(new WebAssembly.Module(code.bytes), rest.inputs, code.contract);
      return { variant: { ...rest, code: executable }, values };
    } catch (error) {
      return { variant: { ...rest, code: this.refusedByEngine(error) }, values };
    }
  }

  match(call: Call): Match {
    const known = this.find(call);
    if (known !== undefined) return known;
    const made = this.compile(call, true);
    this.list.unshift(made.variant);
    return made;
  }

  async prepare(call: Call): Promise<Variant> {
    const known = this.find(call)?.variant;
    if (known !== undefined && !(known.code instanceof Refusal)) return known;
    const { code: drafted, values, ...rest } = this.draft(call, true);
    let code: Variant["code"];
    if (drafted instanceof Refusal) code = drafted;
    else
      try {
        code = new Executable(await WebAssembly.compile(drafted.bytes), rest.inputs, drafted.contract);
        await code.instantiate(values);
      } catch (error) {
        code = this.refusedByEngine(error);
      }
    const variant = { ...rest, code };
    if (known === undefined || !(code instanceof Refusal)) this.list.unshift(variant);
    return variant;
  }

  withoutGuesses(variant: Variant, call: Call): Match {
    const known = this.cautious.get(variant);
    const values = known && matchInputs(known.inputs, call, false);
    const match = known && values ? { variant: known, values } : this.compile(call, false);
    this.cautious.set(variant, match.variant);
    return match;
  }

  /** For when the guesses were at fault, and not the arguments. */
  replace(variant: Variant, better: Variant): void {
    this.list[this.list.indexOf(variant)] = better;
    this.cautious.delete(variant);
  }
}
