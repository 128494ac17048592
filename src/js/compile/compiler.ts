/** Compiles the variants of one kernel. */
import type { Outcome } from "../../report/outcome.ts";
import type { Call } from "../runtime/inputs.ts";
import { messageOf, type Place, Refusal } from "../runtime/refusal.ts";
import { EXACT_VARIANTS, type LoopReport, type Variant } from "../runtime/variant.ts";
import { History, Inputs } from "./inputs.ts";
import { isSureToGain, loopReportsOf } from "./loop-reports.ts";
import { type Lowered, lowerKernel } from "./lower/lower.ts";
import { Source } from "./source.ts";
import { base64Of } from "./store.ts";
import { emit, optimise } from "./translate.ts";

export class Compiler {
  private readonly start: Place;
  private source: Source | undefined;
  private count = 0;

  constructor(
    private readonly text: string,
    name: string,
    private readonly history: History = new History(),
  ) {
    this.start = { function: name, line: 1, column: 1 };
  }

  private inputsOf(call: Call): Inputs {
    return new Inputs(call, this.history, this.count++ >= EXACT_VARIANTS);
  }

  private lower(inputs: Inputs, mayGuess: boolean): Lowered {
    this.source ??= new Source(this.text, this.start.function);
    return lowerKernel(this.source, inputs, mayGuess);
  }

  /**
   * Takes note of a call that is compiled elsewhere, so that later variants assume nothing that it contradicts.
   * Tells why it will be refused, if it will.
   */
  learn(call: Call): Refusal | undefined {
    try {
      this.lower(this.inputsOf(call), true);
    } catch (error) {
      if (error instanceof Refusal) return error;
    }
    return undefined;
  }

  compile(call: Call, mayGuess: boolean, observe?: (outcome: Outcome) => void): Variant {
    const inputs = this.inputsOf(call);
    const loops: LoopReport[] = [];
    const found = { inputs: inputs.list, loops, mayGuess };
    try {
      const lowered = this.lower(inputs, mayGuess);
      const { fn, contract } = lowered;
      let isSure = true;
      optimise(lowered, (outcome) => {
        loops.push(...loopReportsOf(outcome, this.start));
        observe?.(outcome);
        isSure &&= isSureToGain(outcome);
      });
      const callsHost = fn.module.functions.some(({ name }) => /^(Math|modulo)/.test(name));
      return {
        ...found,
        isPromising: !callsHost && loops.length > 0 && isSure,
        code: { contract, base64: base64Of(emit(fn)) },
      };
    } catch (error) {
      const code =
        error instanceof Refusal
          ? error
          : new Refusal(`Loopwright failed, which is a bug: ${messageOf(error)}`, this.start);
      return { ...found, isPromising: false, code };
    }
  }
}
