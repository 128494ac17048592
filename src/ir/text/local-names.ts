/** Gives the arguments, blocks and instructions of a function their spellings: unique names, or numbers. */

import type { BasicBlock } from "../basic-block.ts";
import type { Argument, IRFunction } from "../function.ts";
import type { Instruction } from "../instruction-types.ts";
import { spellName } from "../strings.ts";
import { voidType } from "../types.ts";
import { type Packed, pack } from "./byte-writer.ts";

/** How a local value is written, with its "%". */
export class Spelling {
  readonly packed: Packed;

  constructor(readonly text: string) {
    this.packed = pack(text).slice();
  }
}

interface Name {
  readonly spelling: Spelling;
  /** The last round in which a value had it. */
  round: number;
  nextSuffix: number;
}

export class LocalNamer {
  /** Kept from one function to the next, since they mostly use the same names. */
  private readonly names = new Map<string, Name>();
  private readonly numbers: Spelling[] = [];
  private round = 0;
  private nextNumber = 0;

  /** The spellings stay right until the function changes. */
  nameAll(fn: IRFunction): void {
    this.round++;
    this.nextNumber = 0;
    for (const argument of fn.args) this.name(argument);
    for (let block = fn.firstBlock; block !== null; block = block.next) {
      this.name(block);
      for (let inst = block.first; inst !== null; inst = inst.next)
        if (inst.type !== voidType) inst.spelling = this.spellingFor(inst.name);
    }
  }

  private name(value: Argument | BasicBlock | Instruction): void {
    value.spelling = this.spellingFor(value.name);
  }

  private spellingFor(hint: string): Spelling {
    if (hint === "") {
      const number = this.nextNumber++;
      if (number === this.numbers.length) this.numbers.push(new Spelling(`%${number}`));
      return this.numbers[number];
    }
    const wanted = this.entry(hint);
    let name = wanted;
    while (name.round === this.round) name = this.entry(`${hint}.${wanted.nextSuffix++}`);
    name.round = this.round;
    name.nextSuffix = 1;
    return name.spelling;
  }

  private entry(text: string): Name {
    let name = this.names.get(text);
    if (name === undefined) {
      name = { spelling: new Spelling(`%${spellName(text)}`), round: 0, nextSuffix: 1 };
      this.names.set(text, name);
    }
    return name;
  }
}
