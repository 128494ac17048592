/**
 * A function as WebAssembly operations before they are put on a stack. Only effects have an order; every other node
 * is computed when it is first needed, or not at all. So a rule may use a node any number of times, and may look
 * through it at its arguments.
 */
import { type Opcode, opcode, type ValueType } from "./binary/opcodes.ts";

/** Something whose index is known only once the whole module is. */
export interface Indexed {
  index: number;
}

/** A variable is a parameter of the function or of a block, or a call's result. */
export type Role = "constant" | "variable" | "pure" | "read" | "effect";

const NONE: readonly never[] = [];

export class Node {
  /** A constant's bits, unsigned. */
  bits = 0n;
  offset = 0;
  lane = 0;
  /** What a call or an access to a global refers to. */
  target: Indexed | null = null;
  /** The last bytes of the instruction, such as a shuffle's pattern. */
  trailer: readonly number[] = NONE;
  results: readonly Node[] = NONE;
  /** Two reads see the same memory if this is equal. */
  epoch = 0;
  /** The most operations of its block that lead to it, one after another. */
  chain = 0;
  uses = 0;
  /** It is used outside its block. */
  escapes = false;
  /** A branch at the end of its block passes it on. */
  isPassed = false;
  isComputed = false;
  local = -1;

  constructor(
    readonly role: Role,
    readonly op: Opcode | null,
    readonly type: ValueType,
    public args: readonly Node[],
    public home: Block | null,
  ) {}

  get name(): string {
    return this.op?.name ?? "";
  }

  get isConstant(): boolean {
    return this.role === "constant";
  }

  get isZero(): boolean {
    return this.role === "constant" && this.bits === 0n;
  }
}

export interface Edge {
  readonly target: Block;
  /** For the target's parameters. */
  readonly values: readonly Node[];
}

/** A branch takes its first edge if its operand is not zero. A switch's first edge is its default. */
export interface Exit {
  readonly kind: "jump" | "branch" | "switch" | "return" | "trap";
  readonly operands: readonly Node[];
  readonly edges: readonly Edge[];
  /** A switch's values, in ascending order, each with the number of its edge. */
  readonly cases?: readonly (readonly [bigint, number])[];
}

export class Block {
  params: readonly Node[] = NONE;
  nodes: Node[] = [];
  /** It is a loop that the engine is not to unroll. */
  staysRolled = false;
  exit: Exit = { kind: "trap", operands: NONE, edges: NONE };
}

export interface Body {
  readonly params: readonly Node[];
  /** The entry first, and each block after those that dominate it. */
  readonly blocks: readonly Block[];
}

export const BITS: Readonly<Record<ValueType, number>> = { i32: 32, i64: 64, f32: 32, f64: 64, v128: 128 };

export function constant(type: ValueType, bits: bigint | number): Node {
  const node = new Node("constant", opcode(`${type}.const`), type, NONE, null);
  node.bits = BigInt.asUintN(BITS[type], BigInt(bits));
  return node;
}

export function sameConstant(a: Node, b: Node): boolean {
  return a.isConstant && b.isConstant && a.bits === b.bits;
}

export function variable(type: ValueType): Node {
  return new Node("variable", null, type, NONE, null);
}

export class Graph {
  private epoch = 0;
  private readonly loads = new Map<Node, Node[]>();

  constructor(private block: Block) {}

  enter(block: Block): void {
    this.block = block;
    this.epoch++;
  }

  private add(role: Role, name: string, args: readonly Node[], type?: ValueType): Node {
    const op = opcode(name);
    const node = new Node(role, op, type ?? op.type, args, this.block);
    node.epoch = role === "effect" ? this.epoch++ : this.epoch;
    if (role === "pure")
      for (const arg of args) if (arg.home === this.block) node.chain = Math.max(node.chain, arg.chain + 1);
    this.block.nodes.push(node);
    return node;
  }

  op(name: string, ...args: Node[]): Node {
    return this.add("pure", name, args);
  }

  select(condition: Node, yes: Node, no: Node): Node {
    if (condition.isConstant) return condition.isZero ? no : yes;
    return yes === no ? yes : this.add("pure", "select", [yes, no, condition], yes.type);
  }

  read(name: string, args: readonly Node[], type?: ValueType): Node {
    return this.add("read", name, args, type);
  }

  effect(name: string, args: readonly Node[], results: readonly ValueType[] = NONE): Node {
    const node = this.add("effect", name, args);
    if (results.length > 0) node.results = results.map((type) => new Node("variable", null, type, NONE, this.block));
    return node;
  }

  /** Whether `node` is one of these loads, and memory is still as it saw it. */
  isFresh(node: Node, ...names: string[]): boolean {
    return node.role === "read" && node.epoch === this.epoch && names.includes(node.name);
  }

  /** Engines share arithmetic but not loads, and the parts of vectors that overlap are often the same. */
  load(name: string, address: Node, offset: number, ...rest: Node[]): Node {
    const earlier = this.loads.get(address) ?? [];
    const known = earlier.find((load) => load.offset === offset && this.isFresh(load, name));
    if (known && rest.length === 0) return known;
    const node = this.read(name, [address, ...rest]);
    node.offset = offset;
    this.loads.set(address, [...earlier.filter(({ epoch }) => epoch === this.epoch), node]);
    return node;
  }

  /** Another kind of load from the address of a fresh one. */
  reload(name: string, load: Node, skipped = 0, ...rest: Node[]): Node {
    return this.load(name, load.args[0], load.offset + skipped, ...rest);
  }

  /** `value + addend`, with all constants gathered in the outermost addition. */
  plus(value: Node, addend: bigint | number): Node {
    const [base, known] = splitConstant(value);
    const sum = constant(value.type, known + BigInt(addend));
    if (base === null) return sum;
    return sum.isZero ? base : sum.bits === known ? value : this.op(`${value.type}.add`, base, sum);
  }
}

/** An integer as something, or nothing, plus a constant. */
export function splitConstant(node: Node): [Node | null, bigint] {
  if (node.isConstant) return [null, node.bits];
  const isSum = (node.name === "i32.add" || node.name === "i64.add") && node.args[1].isConstant;
  return isSum ? [node.args[0], node.args[1].bits] : [node, 0n];
}
