/**
 * The polyhedral model of a static control part (SCoP): all that the optimiser and the code generator know of it.
 *
 * Variables are numbered with the SCoP's parameters first, then the counters of the statement at hand, outermost
 * first. An affine row is `[constant, ...parameters, ...counters]`. All of it holds only under the assumptions.
 */
import type { Loop } from "../analysis/index.ts";
import type { Instruction, IntType, IRFunction, Type, Value } from "../ir/index.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import type { Row } from "../presburger/row.ts";
import type { Extent } from "./flow/extent.ts";
import type { Polynomial } from "./polynomial.ts";
import type { Preconditions } from "./preconditions.ts";

export interface Scop {
  readonly function: IRFunction;
  readonly parameters: readonly Parameter[];
  /** What is known or assumed of the parameters. */
  readonly context: Polyhedron;
  /** @internal The part of the context that a rewrite has added, and that the test of the sizes has to see to. */
  readonly leastSizes?: readonly Row[];
  readonly arrays: readonly ScopArray[];
  /**
   * In textual order. Of two instances, the one with the lesser counters in the loops that they share runs
   * first, and then the one whose statement stands first here.
   */
  readonly statements: readonly Statement[];
  /** @internal The code that it stands for. `extent.loops` are its outermost loops. */
  readonly extent: Extent;
  /** The values that are used after it, and the scalars in which they end. */
  readonly results: ReadonlyMap<Instruction, PrivateArray>;
  /** @internal */
  readonly preconditions: Preconditions;
}

/** An integer that is fixed while the SCoP runs. */
export interface Parameter {
  /** A unique identifier, from the source where it has one. */
  readonly name: string;
}

/**
 * A loop of the input. Its counter rises in steps of 1. Where the trip count depends on an outer counter and the
 * induction variable steps by 1 (or -1), the counter is that variable (or its negation), so that triangular nests
 * keep their own coordinates. Otherwise it counts iterations from 0.
 */
export interface SourceLoop {
  /** Unlike those of the parameters, the arrays and the loops around it. */
  readonly name: string;
  /** None for the loop that a `memset` or a `memcpy` stands for. */
  readonly loop?: Loop | undefined;
  /** A pragma forbids copies of its body, so it is not to be unrolled or jammed. */
  readonly staysRolled?: boolean;
  /** For reports: its counter among the symbols of the preconditions, and the source's variable in those symbols. */
  readonly symbol?: number;
  readonly variable?: Polynomial | undefined;
  /** @internal A rewriting has arranged what it holds, and the planner is to keep that. */
  readonly isArranged?: boolean;
}

/** Straight-line code: branches on data have become guards and selects. */
export interface Statement {
  /** A unique identifier. */
  readonly name: string;
  /** Outermost first; statements in one loop share its object. */
  readonly loops: readonly SourceLoop[];
  /** Convex, with no locals. Code that runs on a union of polyhedra is a statement for each disjoint part. */
  readonly domain: Polyhedron;
  /** In execution order, each after its operands. */
  readonly operations: readonly Operation[];
  /** One that it was made from, for its source location. */
  readonly instruction?: Instruction;
  /** Along its innermost loop, the source clamps or wraps a subscript, or tests a parity. This piece does not. @internal */
  readonly isPiecewise?: boolean;
  /** LLVM leaves the source's innermost loop scalar, for that or another reason that the model may not show. @internal */
  readonly stopsVectoriser?: boolean;
  /** Library calls that we make once, and the source in each iteration of this innermost loop, as they may set `errno`. @internal */
  readonly repeatedCalls?: readonly Instruction[];
}

export type ScopArray = MemoryArray | PrivateArray;

/**
 * The program's own memory. An array that is written overlaps no other, with one exception: it may be the very same
 * as an input of which each instance reads only the element that it then writes, in a statement with no private array.
 */
export interface MemoryArray {
  readonly kind: "memory";
  readonly name: string;
  readonly base: Value;
  /** @internal Where in its object it seems to start, in bytes. This is only good for naming it. */
  readonly start?: number;
  readonly isWritten: boolean;
}

/**
 * A scalar that passes between statements or iterations (a web of phis and their inputs), or a small local array.
 * It has a fresh copy in each iteration of its `depth` outermost loops, so it does not chain them together: its
 * subscripts are those counters, then one for each of `extents`. The optimiser decides where it is stored.
 */
export interface PrivateArray {
  readonly kind: "private";
  readonly name: string;
  readonly type: Type;
  readonly depth: number;
  /** Empty for a scalar. Undefined where the subscripts alone say how far it reaches. */
  readonly extents: readonly (number | undefined)[];
  /** Whether its last value is used after the SCoP; then it is a scalar of depth 0. */
  readonly isResult: boolean;
  /** @internal It holds nothing. Where `errno` is out of reach, calls that may set it store here, which keeps them in order. */
  readonly isErrno?: boolean;
  /** @internal Each load of it is to be made, since registers to keep its elements in are short. */
  readonly staysInMemory?: boolean;
  /** @internal A scalar whose stores all wait on one condition, so that an iteration makes all of them or none. */
  readonly isAssignedAlike?: boolean;
}

export interface Access {
  readonly array: ScopArray;
  readonly type: Type;
  readonly alignment: number;
  /**
   * Two accesses to one array are disjoint when a subscript differs, and are the same bytes when all are known,
   * equal, and the types have one size. Undefined stands for any value. Empty for memory that is only read.
   */
  readonly subscripts: readonly (Row | undefined)[];
  /** In bytes from `pointer`, or from the array's base, modulo the address space. Zero for a private array. */
  readonly offset: Polynomial;
  /** The part of the address that depends on data: a row pointer, or the base moved by a looked-up index. */
  readonly pointer?: Operation;
}

export type Operation = Invariant | Index | Load | Store | Compute | Select;

/** A constant, or a value that is at hand before the SCoP starts (hoisted loads among them). */
export interface Invariant {
  readonly kind: "invariant";
  readonly type: Type;
  readonly value: Value;
}

/** A function of counters and parameters, used as data, modulo the width of its type. */
export interface Index {
  readonly kind: "index";
  readonly type: IntType;
  readonly polynomial: Polynomial;
}

/** A guard is an `i1`, never poison. Where it is false the operation must not run, and its value is not used. */
interface Guarded {
  readonly guard?: Operation;
  /** The source's own, where it has one. */
  readonly instruction?: Instruction | undefined;
}

export interface Load extends Guarded {
  readonly kind: "load";
  readonly type: Type;
  readonly access: Access;
}

export interface Store extends Guarded {
  readonly kind: "store";
  readonly access: Access;
  readonly value: Operation;
}

/**
 * What `instruction` computes, on other operands: arithmetic, a cast, a comparison, `freeze`, `getelementptr`,
 * or a call (whose operands here are its arguments). It has a guard only if it is not `speculatable`.
 */
export interface Compute extends Guarded {
  readonly kind: "compute";
  readonly type: Type;
  readonly instruction: Instruction;
  readonly operands: readonly Operation[];
  /** False if it may trap, or set `errno`. */
  readonly speculatable: boolean;
  /**
   * @internal When the source makes this call, in lexicographic order. Calls that may leave different values in `errno`
   * have one, and so can run in any order: of those that fail, the latest wins.
   */
  readonly timestamp?: readonly Polynomial[] | undefined;
}

export interface Select {
  readonly kind: "select";
  readonly type: Type;
  readonly condition: Operation;
  readonly whenTrue: Operation;
  readonly whenFalse: Operation;
}
