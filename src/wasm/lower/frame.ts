/** A function's share of the stack in memory, which grows downwards from the global `__stack_pointer`. */
import { constant, type Graph, type Indexed, type Node } from "../graph.ts";
import { alignUp, RESERVED_BYTES } from "../memory.ts";

const STACK_POINTER: Indexed = { index: 0 };
const STACK_ALIGNMENT = 16;

export class Frame {
  private size = 0;
  private align = STACK_ALIGNMENT;
  /** The frame's size and alignment are known only when the whole function is, so `close` fills these in. */
  private readonly sizeNode = constant("i32", 0);
  private readonly maskNode = constant("i32", 0);
  private readonly callers: Node;
  private readonly base: Node;

  /** Makes the prologue. */
  constructor(private readonly g: Graph) {
    this.callers = this.top();
    this.base = this.push(this.callers, this.sizeNode, this.maskNode);
  }

  top(): Node {
    const node = this.g.read("global.get", [], "i32");
    node.target = STACK_POINTER;
    return node;
  }

  setTop(address: Node): void {
    this.g.effect("global.set", [address]).target = STACK_POINTER;
  }

  private push(top: Node, size: Node, mask: Node): Node {
    const { g } = this;
    const address = g.op("i32.and", g.op("i32.sub", top, size), mask);
    // On overflow this load traps, as a guard page would.
    const fits = g.op("i32.le_u", size, g.op("i32.sub", top, constant("i32", RESERVED_BYTES)));
    g.effect("i32.load", [g.select(fits, constant("i32", 0), constant("i32", -1))], ["i32"]);
    this.setTop(address);
    return address;
  }

  /** Room that lasts as long as the call. */
  reserve(size: number, align: number): Node {
    const offset = alignUp(this.size, align);
    this.size = offset + Math.max(size, 1);
    this.align = Math.max(this.align, align);
    return offset === 0 ? this.base : this.g.op("i32.add", this.base, constant("i32", offset));
  }

  /** Room that is new each time this code runs. */
  allocate(size: Node, align: number): Node {
    return this.push(this.top(), size, constant("i32", -Math.max(align, STACK_ALIGNMENT)));
  }

  leave(): void {
    this.setTop(this.callers);
  }

  close(): void {
    this.sizeNode.bits = BigInt(Math.min(this.size, 2 ** 32 - 1));
    this.maskNode.bits = BigInt(-this.align >>> 0);
  }
}
