/** The printer is one object, built up in layers: values, metadata, instructions, the module. */
import type { BasicBlock } from "../basic-block.ts";
import { type ConstantAggregate, type ConstantExpr, splatValue } from "../constants.ts";
import { DEFAULT_LLVM, flagSince, SPLAT_SINCE } from "../dialect.ts";
import type { Argument, IRFunction } from "../function.ts";
import type { GlobalValue } from "../globals.ts";
import type { Instruction } from "../instruction-types.ts";
import type { Metadata } from "../metadata.ts";
import type { Module } from "../module.ts";
import { Flag, OPCODE_INFO } from "../opcodes.ts";
import { quote, quoteBytes, spellName } from "../strings.ts";
import type { Value } from "../value.ts";
import { floatText } from "./float-text.ts";
import { LocalNamer } from "./local-names.ts";

/** In the order in which LLVM writes them; `fast` stands for the seven after it. */
const FLAG_ORDER = `inbounds nusw nuw nsw exact disjoint samesign fast reassoc nnan ninf nsz arcp contract afn nneg
  weak volatile elementwise inalloca swifterror`.split(/\s+/) as (keyof typeof Flag)[];
/** A value that is in no function has no spelling. */
const BAD_REFERENCE = "<badref>";

/** Nothing that is printed has this character. */
export const HOLE = "\0";

/** Enough for the constants and globals that code uses again and again, but not for all the numbers in a table. */
export const MAX_REMEMBERED = 1 << 16;

export abstract class ValuePrinter {
  protected readonly version: number;
  /** While this is set, these operands are spelt as `HOLE`. */
  protected hidden: readonly Value[] | null = null;
  private readonly namer = new LocalNamer();
  private readonly named = new Set<IRFunction>();
  private readonly spellings = new Map<Value, string>();
  private globalNumbers: Map<GlobalValue, number> | null = null;

  constructor(protected readonly module: Module | null) {
    this.version = module?.llvmVersion ?? DEFAULT_LLVM;
  }

  protected abstract metadata(metadata: Metadata): string;

  nameLocals(fn: IRFunction): void {
    if (this.named.has(fn)) return;
    this.named.add(fn);
    this.namer.nameAll(fn);
  }

  typed(value: Value): string {
    return `${value.type.text} ${this.value(value)}`;
  }

  protected typedList(values: readonly Value[]): string {
    return values.map((value) => this.typed(value)).join(", ");
  }

  value(value: Value): string {
    if (this.hidden?.includes(value)) return HOLE;
    const { kind } = value;
    if (kind === "instruction" || kind === "block" || kind === "argument") return this.localName(value);
    let spelling = this.spellings.get(value);
    if (spelling === undefined) {
      spelling = this.spell(value);
      if (
        value.kind !== "metadata" &&
        value.kind !== "aggregate" &&
        value.kind !== "bytes" &&
        this.spellings.size < MAX_REMEMBERED
      )
        this.spellings.set(value, spelling);
    }
    return spelling;
  }

  protected localName(value: Instruction | BasicBlock | Argument): string {
    return value.parent === null || value.spelling === null ? BAD_REFERENCE : value.spelling.text;
  }

  private spell(value: Exclude<Value, { kind: "instruction" | "block" | "argument" }>): string {
    switch (value.kind) {
      case "int":
        return value.type.bits === 1 ? String(!value.isZero) : String(value.value);
      case "float":
        return floatText(value, this.version);
      case "zero":
        return "zeroinitializer";
      case "null":
      case "undef":
      case "poison":
      case "none":
        return value.kind;
      case "bytes":
        return `c${quoteBytes(value.bytes)}`;
      case "aggregate":
        return this.aggregate(value);
      case "expr":
        return this.expression(value);
      case "asm":
        return `${["asm", ...value.options, quote(value.assembly)].join(" ")}, ${quote(value.constraints)}`;
      case "metadata":
        return this.metadata(value.metadata);
      default:
        return value.name === "" ? `@${this.globalNumber(value)}` : `@${spellName(value.name)}`;
    }
  }

  /** Numbers must rise in the order of printing. */
  private globalNumber(value: GlobalValue): number | string {
    const module = value.parent;
    if (module === null) return BAD_REFERENCE;
    this.globalNumbers ??= new Map(
      [...module.globals, ...module.aliases, ...module.functions]
        .filter(({ name }) => name === "")
        .map((unnamed, index) => [unnamed, index]),
    );
    return this.globalNumbers.get(value) ?? BAD_REFERENCE;
  }

  private aggregate(value: ConstantAggregate): string {
    const { type } = value;
    const lane = this.version >= SPLAT_SINCE ? splatValue(value) : null;
    if (lane?.kind === "int" || lane?.kind === "float") return `splat (${this.typed(lane)})`;
    const elements = this.typedList(value.operands);
    if (type.kind === "struct") return type.packed ? `<{ ${elements} }>` : `{ ${elements} }`;
    return type.kind === "array" ? `[${elements}]` : `<${elements}>`;
  }

  private expression(expression: ConstantExpr): string {
    const { opcode, operands, inRange, type } = expression;
    const [first, second] = operands;
    if (type.kind === "byte" && first.kind === "int") return String(first.value);
    if (opcode === "dso_local_equivalent" || opcode === "no_cfi") return `${opcode} ${this.value(first)}`;
    if (opcode === "blockaddress") {
      if (first.kind === "function") this.nameLocals(first);
      return `blockaddress(${this.value(first)}, ${this.value(second)})`;
    }
    if (opcode === "splat" && this.version < 18 && type.kind === "vector") {
      const single = `${type} insertelement (${type} poison, ${this.typed(first)}, i64 0)`;
      return `shufflevector (${single}, ${type} poison, <vscale x ${type.length} x i32> zeroinitializer)`;
    }
    let head = opcode + this.flags(opcode, expression.flags);
    if (expression.predicate !== null) head += ` ${expression.predicate}`;
    if (inRange !== null && typeof inRange === "object") head += ` inrange(${inRange.join(", ")})`;
    const list = operands.map((operand, index) => (index === inRange ? "inrange " : "") + this.typed(operand));
    if (expression.sourceType !== null) list.unshift(expression.sourceType.text);
    return `${head} (${list.join(", ")}${OPCODE_INFO.get(opcode)?.class === "cast" ? ` to ${type}` : ""})`;
  }

  /** Each with a space before it. A flag that the module's LLVM cannot read is left out, which only loses a promise. */
  protected flags(opcode: string, flags: number): string {
    let text = "";
    let rest = flags & (OPCODE_INFO.get(opcode)?.flags ?? 0);
    if ((rest & Flag.inbounds) !== 0) rest &= ~Flag.nusw;
    for (let index = 0; rest !== 0; index++) {
      const name = FLAG_ORDER[index];
      const bits = Flag[name];
      if ((rest & bits) !== bits) continue;
      rest &= ~bits;
      if (flagSince(opcode, bits) <= this.version) text += ` ${name}`;
    }
    return text;
  }
}
