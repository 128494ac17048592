/** The nodes of a block as stack code. What is needed more than once waits in a local. */
import { BITS, type Block, type Body, type Node } from "../graph.ts";
import { countUses } from "../uses.ts";
import { Control, type ValueType } from "./opcodes.ts";
import type { Writer } from "./writer.ts";

export class ExpressionEncoder {
  /** The parameters, then the locals. */
  readonly locals: ValueType[] = [];
  /** The locals that hold values within a block, and so serve every block. */
  private readonly temporaries = new Map<ValueType, { locals: number[]; taken: number }>();
  private current: Block | null = null;

  constructor(
    body: Body,
    private readonly out: Writer,
  ) {
    countUses(body);
    for (const param of body.params) param.local = this.addLocal(param.type);
  }

  addLocal(type: ValueType): number {
    return this.locals.push(type) - 1;
  }

  private localOf(node: Node): number {
    if (node.local >= 0) return node.local;
    if (node.escapes || node.home === null) node.local = this.addLocal(node.type);
    else {
      const pool = this.temporaries.get(node.type) ?? { locals: [], taken: 0 };
      this.temporaries.set(node.type, pool);
      if (pool.taken === pool.locals.length) pool.locals.push(this.addLocal(node.type));
      node.local = pool.locals[pool.taken++];
    }
    return node.local;
  }

  /** Everything but the block's exit. */
  block(block: Block): void {
    this.current = block;
    for (const pool of this.temporaries.values()) pool.taken = 0;
    const reads: Node[] = [];
    for (const node of block.nodes)
      if (node.role === "effect") {
        for (const arg of node.args) this.push(arg);
        for (const read of reads.splice(0)) this.keep(read);
        this.instruction(node);
        for (const result of node.results.toReversed()) this.pop(result);
      } else if (node.role === "read" && node.uses > 0) reads.push(node);
    for (const node of block.nodes) if (node.escapes || node.isPassed) this.keep(node);
  }

  /** Makes sure that the node is in its local. */
  keep(node: Node): void {
    if (node.isConstant || this.isInLocal(node)) return;
    this.compute(node);
    this.pop(node);
  }

  pop(node: Node): void {
    this.out.byte(Control.localSet).unsigned(this.localOf(node));
  }

  push(node: Node): void {
    if (this.pushIfReady(node)) return;
    this.compute(node);
    this.share(node);
  }

  private isInLocal(node: Node): boolean {
    return node.role === "variable" || node.isComputed || node.home !== this.current;
  }

  private pushIfReady(node: Node): boolean {
    if (node.isConstant) this.instruction(node);
    else if (this.isInLocal(node)) this.out.byte(Control.localGet).unsigned(this.localOf(node));
    else return false;
    return true;
  }

  private share(node: Node): void {
    if (node.uses > 1) this.out.byte(Control.localTee).unsigned(this.localOf(node));
  }

  private compute(root: Node): void {
    const path = [root];
    const done = [0];
    while (path.length > 0) {
      const node = path[path.length - 1];
      const index = done[done.length - 1]++;
      if (index === node.args.length) {
        this.instruction(node);
        node.isComputed = true;
        if (node !== root) this.share(node);
        path.pop();
        done.pop();
      } else if (!this.pushIfReady(node.args[index])) {
        path.push(node.args[index]);
        done.push(0);
      }
    }
  }

  private instruction(node: Node): void {
    const { out } = this;
    const { op, type } = node;
    if (op === null) return;
    for (const byte of op.bytes) out.byte(byte);
    if (node.isConstant) {
      if (type[0] === "i") out.signed(BigInt.asIntN(BITS[type], node.bits));
      else out.littleEndian(node.bits, BITS[type] / 8);
    }
    // Engines ignore the promised alignment, so we promise none.
    if (op.isAccess) out.byte(0).unsigned(node.offset);
    if (op.hasLane) out.byte(node.lane);
    if (node.target !== null) out.unsigned(node.target.index);
    if (node.trailer.length > 0) out.raw(node.trailer);
  }
}
