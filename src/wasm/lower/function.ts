/** An IR function as a graph of WebAssembly operations. */
import type { BasicBlock, Instruction, IRFunction, Terminator, Value } from "../../ir/index.ts";
import { reversePostorder } from "../../support/graph/traversal.ts";
import { locatedAt } from "../errors.ts";
import { Block, type Body, type Edge, type Exit, Graph, type Node, variable } from "../graph.ts";
import type { Linker } from "../linker.ts";
import { type Context, needsFrame } from "./calls.ts";
import { Frame } from "./frame.ts";
import { lowerInstruction } from "./instructions.ts";
import { IntegerRules } from "./integers.ts";
import { Memory } from "./memory.ts";
import { Unsupported } from "./types.ts";
import { Values } from "./values.ts";

/** Nothing unwinds into WebAssembly code, so handlers are never reached. */
function successorsOf({ terminator }: BasicBlock): BasicBlock[] {
  return terminator.opcode === "invoke" ? [terminator.normalTarget] : terminator.successors;
}

export function lowerFunction(fn: IRFunction, linker: Linker): Body {
  const lowering = new FunctionLowering(fn, linker);
  try {
    return lowering.run();
  } catch (error) {
    throw error instanceof Unsupported ? locatedAt(error, fn, lowering.current) : error;
  }
}

class FunctionLowering {
  current: Instruction | null = null;
  private readonly blocks = new Map<BasicBlock, Block>();
  private readonly g: Graph;
  private readonly values: Values;
  private frame: Frame | undefined;

  constructor(
    private readonly fn: IRFunction,
    private readonly linker: Linker,
  ) {
    this.g = new Graph(this.blockFor(fn.entry));
    this.values = new Values(this.g, linker);
  }

  private variablesFor(value: Value): Node[] {
    const variables = this.linker.types.parts(value.type).map(variable);
    this.values.define(value, value.kind === "argument" ? this.values.received(value.type, variables) : variables);
    return variables;
  }

  private blockFor(source: BasicBlock): Block {
    let block = this.blocks.get(source);
    if (block === undefined) {
      block = new Block();
      block.params = source.phis.flatMap((phi) => this.variablesFor(phi));
      this.blocks.set(source, block);
    }
    return block;
  }

  run(): Body {
    const { fn, g, values } = this;
    const rest = variable("i32");
    const params = [...fn.args.flatMap((arg) => this.variablesFor(arg)), ...(fn.functionType.variadic ? [rest] : [])];
    if (fn.instructions.some(needsFrame)) this.frame = new Frame(g);
    const frame = (): Frame => {
      if (this.frame === undefined) throw new Error("the function was thought to need no frame");
      return this.frame;
    };
    const context: Context = { values, memory: new Memory(values), frame, rest };
    const blocks = reversePostorder([fn.entry], successorsOf).map((source) => {
      const block = this.blockFor(source);
      g.enter(block);
      for (let at = source.firstNonPhi; at !== null; at = at.next) {
        this.current = at;
        if (at.next !== null || at.opcode === "invoke") values.define(at, lowerInstruction(context, at));
      }
      block.exit = this.exit(source.terminator);
      return block;
    });
    this.frame?.close();
    return { params, blocks };
  }

  private exit(terminator: Terminator): Exit {
    const { values } = this;
    const source = terminator.block;
    const edgeTo = (target: BasicBlock): Edge => ({
      target: this.blockFor(target),
      values: target.phis.flatMap((phi) => values.parts(phi.incomingValueFor(source))),
    });
    const targets = [...new Set(successorsOf(source))];
    const edges = targets.map(edgeTo);
    const choice = (value: Node, labels: [bigint, BasicBlock][]): Exit => {
      const numbers = new Map(targets.map((target, index) => [target, index]));
      const cases = labels.map(([label, target]) => [label, numbers.get(target) ?? 0] as const);
      return { kind: "switch", operands: [value], edges, cases: cases.sort(([a], [b]) => (a < b ? -1 : 1)) };
    };
    if (terminator.opcode === "ret") return this.return(terminator.returnValue);
    if (!/^(br|switch|indirectbr|invoke|unreachable)$/.test(terminator.opcode))
      throw new Unsupported(`the instruction ${terminator.opcode}`);
    if (edges.length < 2) return { kind: edges.length === 0 ? "trap" : "jump", operands: [], edges };
    const value = terminator.operand(0);
    if (terminator.opcode === "br") return { kind: "branch", operands: [values.scalar(value)], edges };
    if (terminator.opcode === "switch")
      return choice(
        values.resized(value, values.types.scalar(value.type).bits, false),
        terminator.cases.map(({ value, target }) => [value.unsigned, target]),
      );
    return choice(
      values.resized(value, 32, false),
      targets.map((target) => [this.linker.labelOf(target), target]),
    );
  }

  private return(value: Value | null): Exit {
    let operands = value === null ? [] : this.values.parts(value);
    if (value?.type.kind === "int" && operands.length === 1 && this.fn.returnAttributes.has("signext"))
      operands = [new IntegerRules(this.g, value.type.bits).signed(operands[0])];
    this.frame?.leave();
    return { kind: "return", operands, edges: [] };
  }
}
