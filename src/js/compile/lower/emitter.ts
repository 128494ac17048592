/** The state of one round of lowering: where code goes, what each variable holds, and the ways out to the host. */

import type { AnyNode } from "acorn";
import {
  AttributeSet,
  attribute,
  type BasicBlock,
  type CallInst,
  constInt,
  f64,
  functionType,
  IRBuilder,
  type IRFunction,
  i32,
  type MDNode,
  mdNode,
  type Type,
  type Value,
  voidType,
} from "../../../ir/index.ts";
import type { Ending, Exit, Method } from "../../runtime/contract.ts";
import { CALL } from "../../runtime/inputs.ts";
import { type Place, Refusal } from "../../runtime/refusal.ts";
import type { Inputs } from "../inputs.ts";
import type { Num } from "../numbers/number.ts";
import { comesFrom, isInvariant } from "../provenance.ts";
import type { Source } from "../source.ts";
import type { Knowledge } from "./knowledge.ts";
import { mayHaveThrown } from "./lookups.ts";
import type { LoopTop } from "./loops.ts";
import type { Size } from "./sizes.ts";
import type { HalfSwap } from "./swaps.ts";
import {
  type Binding,
  type Growing,
  type Instance,
  type JsValue,
  type Origin,
  Scope,
  type Variables,
} from "./values.ts";

/** A way into a join that has not been made yet. Its block has no terminator. */
export interface Edge {
  readonly block: BasicBlock;
  readonly variables: Variables;
  readonly value: JsValue | undefined;
}

export interface JumpTarget {
  readonly labels: readonly string[];
  readonly kind: "loop" | "switch" | "block";
  readonly breaks: Edge[];
  readonly continues: Edge[];
}

/** The kernel, or one inlined call. */
export interface Frame {
  readonly source: Source;
  readonly node: AnyNode;
  readonly caller: Frame | undefined;
  /** Names the chain of calls that leads here. */
  readonly path: string;
  readonly targets: JumpTarget[];
  readonly returns: Edge[];
  /** The input that the function is, if it is one. */
  readonly input?: number | undefined;
  /** In a generator: runs the body of the loop that goes through it. */
  readonly onYield?: ((value: JsValue) => void) | undefined;
  /** In the constructor of a derived class: runs that of its parent. */
  readonly callSuper?: ((args: readonly JsValue[]) => JsValue) | undefined;
}

const refusalAt = ({ problem, source, node }: { problem: string; source: Source; node: AnyNode }): Refusal =>
  new Refusal(`${source.quote(node)} ${problem}`, source.placeOf(node));

const MAX_NODES = 40_000;
const MAX_DEPTH = 300;

export class KernelEmitter {
  readonly b: IRBuilder;
  readonly exits: Exit[] = [];
  readonly endings: Ending[] = [];
  /** The built-in methods that are relied on, as a class's name and a key. */
  readonly methods: Map<string, Method> = new Map();
  /** The variables that stand for the inputs which are assigned. */
  readonly cells: Map<number, Binding> = new Map();
  /** For an object of the caller's, the properties that it is given. */
  readonly additions: Map<number, Instance> = new Map();
  /** The latest array from each origin that is being filled. */
  readonly growing: Map<Origin, Growing> = new Map();
  /** What can be done only when the whole function is there. */
  readonly sizes: Size[] = [];
  readonly invariantAllocations: { readonly call: CallInst; readonly before: BasicBlock }[] = [];
  readonly lastChecks: (() => void)[] = [];
  /** The values of the inputs that have been read. */
  readonly read: Map<number, JsValue> = new Map();
  variables: Variables = new Map();
  scope: Scope = new Scope(CALL);
  /** False after a jump, until the next join. */
  isLive = true;
  frame: Frame;
  /** Tells apart the iterations of loops that are written out. */
  copy = "";
  /** Values that no variable need hold, and that are still to be used. */
  readonly pending: JsValue[] = [];
  halfSwap: HalfSwap | undefined;
  era = 0;
  /** How many stores to arrays have been lowered. */
  stores = 0;
  isExhausted = false;
  /** The loops that we are in, from the outermost. */
  readonly loops: LoopTop[] = [];
  /** How many inputs there were when the round began. */
  readonly knownInputs: number;
  /** The variables of the inner loops that have ended, since the latest loop began. */
  readonly searched: Set<Value> = new Set();
  /** The loads from arrays that the kernel writes. */
  readonly results: Set<Value> = new Set();
  private node: AnyNode;
  /** The innermost node that the user wrote. */
  private written: { readonly source: Source; readonly node: AnyNode };
  private nodes = 0;
  private depth = 0;
  private clock = 0;

  constructor(
    readonly fn: IRFunction,
    source: Source,
    readonly inputs: Inputs,
    readonly knowledge: Knowledge,
  ) {
    this.b = new IRBuilder(fn.addBlock());
    this.knownInputs = inputs.list.length;
    this.node = source.node;
    this.written = { source, node: source.node };
    this.frame = { source, node: source.node, caller: undefined, path: "", targets: [], returns: [] };
  }

  /** Names the current operation, in the same way in every round. */
  get site(): string {
    return `${this.frame.path}${this.copy}/${this.node.start}-${this.node.end}`;
  }

  /** A later time than all before it. */
  tick(): number {
    return ++this.clock;
  }

  /** Refuses for a limit, which giving up in one branch would not help. */
  exhaust(problem: string): never {
    this.isExhausted = true;
    this.refuse(problem);
  }

  get mayGuess(): boolean {
    return this.knowledge.mayGuess;
  }

  get isGuessedInteger(): boolean {
    return this.knowledge.guesses.size > 0 && this.knowledge.guesses.has(this.site);
  }

  /** Lowers a node, to which messages and new instructions are then ascribed. */
  at<T>(node: AnyNode, action: () => T): T {
    const [outer, written, location] = [this.node, this.written, this.b.debugLoc];
    this.node = node;
    if (this.scope.surroundings !== "library") {
      this.written = { source: this.frame.source, node };
      if (/Statement|Member|Call|New/.test(node.type)) this.b.debugLoc = locationOf(this.frame.source, node);
    }
    if (++this.nodes > MAX_NODES)
      this.exhaust(`takes the kernel past ${MAX_NODES} operations, with its helpers inlined`);
    if (++this.depth > MAX_DEPTH) this.exhaust(`is nested more than ${MAX_DEPTH} deep`);
    const result = action();
    this.depth--;
    [this.node, this.written, this.b.debugLoc] = [outer, written, location];
    return result;
  }

  /** Runs `action`, during which the arrays among `values` must not be freed. */
  holding<T>(values: readonly JsValue[], action: () => T): T {
    const { length } = this.pending;
    this.pending.push(...values);
    const result = action();
    this.pending.length = length;
    return result;
  }

  /** `problem` continues a sentence whose subject is the current node. */
  refuse(problem: string): never {
    throw refusalAt({ ...this.written, problem });
  }

  /** Refuses later, on account of the current node. */
  refusal(problem: string): () => never {
    const { written } = this;
    return () => {
      throw refusalAt({ ...written, problem });
    };
  }

  giveUp(failure: Exit["failure"], problem: string): void {
    this.leaveBy({ ...refusalAt({ ...this.written, problem }), failure });
  }

  leaveBy(way: Exit): void {
    // The function might have thrown before it came here, which code without guesses will tell.
    const failure = way.failure === "fault" && mayHaveThrown(this) ? "guess" : way.failure;
    const exit = constInt(i32, this.exits.push({ ...way, failure }) - 1);
    this.callHost("giveUp", voidType, [exit], AttributeSet.of("noreturn", "cold"));
    this.b.unreachable();
    this.isLive = false;
  }

  guard(holds: Value, failure: Exit["failure"], problem: string): void {
    if (holds.kind === "int" && !holds.isZero) return;
    const [onward, failed] = [this.fn.addBlock(), this.fn.addBlock()];
    this.b.condBr(holds, onward, failed);
    this.b.atEnd(failed);
    this.giveUp(failure, problem);
    this.b.atEnd(onward);
    this.isLive = true;
  }

  /** Leaves the current block open, for a later join. */
  leave(value?: JsValue): Edge[] {
    const edges = this.isLive ? [{ block: this.b.block, variables: this.variables, value }] : [];
    this.isLive = false;
    return edges;
  }

  callHost(
    name: string,
    returned: Type,
    args: readonly Value[],
    attributes: AttributeSet = AttributeSet.empty,
  ): CallInst {
    const callee = this.fn.module.declareFunction(
      name,
      functionType(
        returned,
        args.map(({ type }) => type),
      ),
    );
    callee.attributes = attributes.with("nounwind");
    return this.b.call(callee, args);
  }

  callPure(name: string, args: readonly Value[]): Value {
    return this.callHost(name, f64, args, AttributeSet.of(attribute("memory", "none"), "willreturn", "speculatable"));
  }

  /** Whether a number seems to come from the elements of arrays. Only speed depends on the answer. */
  isData({ ir }: Num): boolean {
    return comesFrom(ir, ({ opcode }) => opcode === "load", true);
  }

  /** Whether a number seems to be the same all through the call. Only speed depends on the answer. */
  isInvariant({ ir }: Num): boolean {
    return isInvariant(ir);
  }

  /** Whether a number seems to be what an inner loop has found. Only speed depends on the answer. */
  isSearched(x: Num): boolean {
    return this.searched.size > 0 && comesFrom(x.ir, (value) => this.searched.has(value), false);
  }
}

const locations = new WeakMap<AnyNode, MDNode>();

/** The "file" of a location is the name of the function in whose text it lies. */
function locationOf(source: Source, node: AnyNode): MDNode {
  let location = locations.get(node);
  if (location === undefined) {
    const { function: filename, line, column }: Place = source.placeOf(node);
    const scope = mdNode("DISubprogram", { name: filename, file: mdNode("DIFile", { filename, directory: "" }) }, true);
    location = mdNode("DILocation", { line, column, scope });
    locations.set(node, location);
  }
  return location;
}
