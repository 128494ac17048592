/** Names from the source for the parts of a model. */

import { type IRFunction, isOpcode, MDNode, MetadataOperand, type Value, ValueMetadata } from "../ir/index.ts";
import { isWrittenBy } from "../target/front-ends.ts";
import { fragmentOf } from "../transforms/edit/debug.ts";

export const RUST_LIBRARY: RegExp = /(^|\/)library\/(core|alloc|std)\/src\//;

/** What rustc calls the state of an iterator. */
const RUST_TEMPORARY = /^(iter|self)\d*$/;

export interface Description {
  readonly value: Value;
  /** A `DILocalVariable`. */
  readonly variable: MDNode;
  /** The value is the variable's address. */
  readonly isAddress: boolean;
  /** If it is only a part of the variable, that part's offset in bytes. */
  readonly partAt: number | undefined;
}

/** The variables that debug information says each value is, or is the address of. */
export function debugDescriptions(fn: IRFunction): Description[] {
  const found: Description[] = [];
  for (const instruction of fn.subprogram === null ? [] : fn.instructions) {
    const records = [...instruction.debugRecords];
    if (isOpcode(instruction, "call") && instruction.intrinsic?.startsWith("dbg."))
      records.push({
        name: instruction.intrinsic,
        operands: instruction.args.flatMap((operand) => (operand instanceof MetadataOperand ? [operand.metadata] : [])),
      });
    for (const { name, operands } of records) {
      const [subject, variable, expression] = operands;
      const part = expression instanceof MDNode ? fragmentOf(expression) : null;
      if (subject instanceof ValueMetadata && variable instanceof MDNode)
        found.push({
          value: subject.value,
          variable,
          isAddress: name.endsWith("declare"),
          partAt: part ? part[0] / 8 : undefined,
        });
    }
  }
  return found;
}

/** Flang's variable for an extent, the iterator of a `for` loop in Rust, or a variable of Rust's library. */
export function isCompilers(variable: MDNode): boolean {
  const [name, file] = [variable.stringField("name") ?? "", variable.nodeField("file")?.stringField("filename") ?? ""];
  return name.startsWith(".") || (name === "iter" && file.endsWith(".rs")) || RUST_LIBRARY.test(file);
}

function describedValues(fn: IRFunction): Map<Value, string | undefined> {
  // The first description wins, and a whole variable wins over a part of one.
  const descriptions = debugDescriptions(fn)
    .filter(({ variable }) => !isCompilers(variable))
    .sort((a, b) => Number(a.partAt !== undefined) - Number(b.partAt !== undefined))
    .reverse();
  return new Map(descriptions.map(({ value, variable }) => [value, variable.stringField("name") ?? undefined]));
}

export class SourceNames {
  private described: Map<Value, string | undefined> | undefined;

  private readonly isRust: boolean;

  constructor(private readonly fn: IRFunction) {
    this.isRust = isWrittenBy(fn.module, "rustc");
  }

  /** Flang counts in 64 bits, and narrows the count to the loop's variable. */
  private ofCopy(value: Value): string | undefined {
    const copies = isOpcode(value, "phi") ? value.instructionUsers.filter(({ opcode }) => opcode === "trunc") : [];
    return copies.map((copy) => this.described?.get(copy)).find((name) => name !== undefined);
  }

  /** The variable or field that a value was in the source, as far as its IR tells. */
  of(value: Value): string | undefined {
    this.described ??= describedValues(this.fn);
    const own = "name" in value && !isOpcode(value, "load") ? /^[A-Za-z_]\w*/.exec(value.name)?.[0] : undefined;
    const name =
      this.described.get(value) ??
      this.ofCopy(value) ??
      (this.isRust && isOpcode(value, "phi") && RUST_TEMPORARY.test(own ?? "") ? undefined : own);
    if (name !== undefined || !isOpcode(value, "load")) return name;
    const { pointer } = value;
    const holder =
      isOpcode(pointer, "getelementptr") && /^(arrayidx|add|$)/.test(pointer.name) ? pointer.pointer : pointer;
    return isOpcode(holder, "load") ? undefined : this.of(holder);
  }
}

/** Hands out identifiers, none twice. */
export class UniqueNames {
  private readonly taken = new Set<string>();

  fresh(wish: string): string {
    const name = this.unlike(wish, []);
    this.taken.add(name);
    return name;
  }

  /** A name that is not taken and is none of `others`, but stays free for others to use. */
  unlike(wish: string, others: readonly string[]): string {
    // Generated code has a `lane` and counters c0, c1 and so on, and its other names start with an underscore.
    const stem =
      wish
        .replace(/\W/g, "_")
        .replace(/^[\d_]+/, "")
        .replace(/^(c\d*|lane)$/, (taken) => (taken === "c" ? taken : `${taken}_`)) || "v";
    let name = stem;
    for (let suffix = 2; this.taken.has(name) || others.includes(name); suffix++) name = `${stem}_${suffix}`;
    return name;
  }
}
