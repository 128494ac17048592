/** Gives functions their indices and variables their addresses, as code comes to mention them. */
import {
  type BasicBlock,
  type ConstantExpr,
  type FunctionType,
  type GlobalVariable,
  type IRFunction,
  isZeroConstant,
  type Module,
  type Value,
} from "../ir/index.ts";
import type { ValueType } from "./binary/opcodes.ts";
import type { Segment, Signature, WasmFunction } from "./binary/sections.ts";
import type { Body, Node } from "./graph.ts";
import { MOST_PARTS, Representation, Unsupported } from "./lower/types.ts";
import { alignUp } from "./memory.ts";

/** A 32-bit memory, less a page for the slack at its end. */
const MOST_BYTES = 2 ** 32 - 2 ** 16;
/** A segment of data holds no longer stretch of zeros. */
export const LONGEST_GAP = 4096;

export class Linker {
  readonly types: Representation;
  readonly signatures = new Map<string, Signature>();
  /** Maps are walked while they grow: what is added gets its turn. */
  readonly definitions = new Map<IRFunction, WasmFunction>();
  readonly imports = new Map<string, WasmFunction>();
  /** The functions that have no counterpart in the IR. */
  readonly additions: WasmFunction[] = [];
  readonly addresses = new Map<GlobalVariable, number>();
  readonly slots = new Map<WasmFunction, number>();
  private readonly labels = new Map<BasicBlock, bigint>();

  constructor(
    readonly module: Module,
    /** The first free address. */
    public dataEnd: number,
  ) {
    this.types = new Representation(module.dataLayout);
  }

  signature(params: readonly ValueType[], results: readonly ValueType[]): Signature {
    if (Math.max(params.length, results.length) > MOST_PARTS)
      throw new Unsupported(`a function with more than ${MOST_PARTS} parameters or results`);
    const key = `${params}:${results}`;
    const signature = this.signatures.get(key) ?? { params, results, index: this.signatures.size };
    this.signatures.set(key, signature);
    return signature;
  }

  signatureOf({ params, returnType, variadic }: FunctionType): Signature {
    const parts = params.flatMap((type) => this.types.parts(type));
    return this.signature(variadic ? [...parts, "i32"] : parts, this.types.parts(returnType));
  }

  imported(name: string, signature: Signature): WasmFunction {
    const key = `${signature.index}:${name}`;
    const fn = this.imports.get(key) ?? { name, signature, body: null, index: 0 };
    this.imports.set(key, fn);
    return fn;
  }

  function(source: IRFunction): WasmFunction {
    const signature = this.signatureOf(source.functionType);
    if (source.isDeclaration) return this.imported(source.name, signature);
    const fn = this.definitions.get(source) ?? { name: source.name, signature, body: null, index: 0 };
    this.definitions.set(source, fn);
    return fn;
  }

  addFunction(name: string, body: Body, results: readonly Node[]): WasmFunction {
    const [params, returned] = [body.params, results].map((nodes) => nodes.map(({ type }) => type));
    const fn = { name, signature: this.signature(params, returned), body, index: 0 };
    this.additions.push(fn);
    return fn;
  }

  /** What `blockaddress` gives. */
  labelOf(block: BasicBlock): bigint {
    const label = this.labels.get(block) ?? BigInt(this.labels.size + 1);
    this.labels.set(block, label);
    return label;
  }

  addressOf(variable: GlobalVariable): number {
    const known = this.addresses.get(variable);
    if (known !== undefined) return known;
    if (variable.isDeclaration)
      throw new Unsupported(`a use of @${variable.name}, a variable that the module does not define`);
    const { layout } = this.types;
    const address = alignUp(this.dataEnd, variable.align || layout.preferredAlign(variable.valueType));
    this.dataEnd = address + Math.max(1, layout.allocSize(variable.valueType));
    if (this.dataEnd > MOST_BYTES) throw new Unsupported(`@${variable.name}, which does not fit in 4 GiB of memory`);
    this.addresses.set(variable, address);
    return address;
  }

  /** The bits of a scalar constant. A function's address is its slot in the table. */
  bitsOf(value: Value): bigint {
    switch (value.kind) {
      case "int":
        return value.unsigned;
      case "float":
        return value.bits;
      case "global":
        return value.linkage === "extern_weak" ? 0n : BigInt(this.addressOf(value));
      case "function": {
        if (value.linkage === "extern_weak") return 0n;
        const fn = this.function(value);
        const slot = this.slots.get(fn) ?? this.slots.size + 1;
        this.slots.set(fn, slot);
        return BigInt(slot);
      }
      case "alias":
        return this.bitsOf(value.target);
      case "expr":
        return BigInt.asUintN(this.types.layout.sizeInBits(value.type), this.evaluate(value));
      case "ifunc":
        throw new Unsupported(`the ifunc @${value.name}`);
      default:
        return 0n;
    }
  }

  private evaluate({ opcode, operands, sourceType }: ConstantExpr): bigint {
    const [first, second] = operands;
    if (second?.kind === "block") return this.labelOf(second);
    if (first.type.kind !== "vector") {
      const value = this.bitsOf(first);
      if (/^(ptrto|inttoptr|bitcast|addrspacecast|trunc|zext|dso_local|no_cfi)/.test(opcode)) return value;
      if (opcode === "add") return value + this.bitsOf(second);
      if (opcode === "sub") return value - this.bitsOf(second);
      if (opcode === "xor") return value ^ this.bitsOf(second);
      const offset = sourceType && this.types.layout.gepOffset(sourceType, operands.slice(1));
      if (offset)
        return offset.terms.reduce(
          (sum, { index, scale }) => sum + this.bitsOf(index) * scale,
          value + offset.constant,
        );
    }
    throw new Unsupported(`a constant ${opcode} expression`);
  }

  /** A variable's first value, in runs that leave out long stretches of zeros, as memory starts with those. */
  segmentsOf(variable: GlobalVariable): Segment[] {
    const { layout } = this.types;
    const runs: { address: number; bytes: number[] }[] = [];
    const put = (address: number, byte: number): void => {
      const run = runs.at(-1);
      if (run === undefined || address - run.address - run.bytes.length > LONGEST_GAP)
        runs.push({ address, bytes: [byte] });
      else {
        while (run.address + run.bytes.length < address) run.bytes.push(0);
        run.bytes.push(byte);
      }
    };
    const write = (value: Value, address: number): void => {
      const { type } = value;
      if (isZeroConstant(value) || value.kind === "undef" || value.kind === "poison") return;
      if (value.kind === "bytes") for (const [index, byte] of value.bytes.entries()) put(address + index, byte);
      else if (value.kind === "aggregate" && type.kind !== "vector")
        for (const [index, { offset }] of this.types.members(type).entries())
          write(value.operand(index), address + offset);
      else {
        const lanes = value.kind === "aggregate" ? value.operands : [value];
        const width = BigInt(layout.sizeInBits(lanes[0].type));
        let bits = lanes.reduceRight((rest, lane) => (rest << width) | this.bitsOf(lane), 0n);
        for (let at = address; bits > 0n; at++, bits >>= 8n) put(at, Number(bits & 255n));
      }
    };
    if (variable.initializer !== null) write(variable.initializer, this.addressOf(variable));
    return runs.map(({ address, bytes }) => ({ address, bytes: Uint8Array.from(bytes) }));
  }
}
