/**
 * Leaves in `errno` what the source's order would, whatever the order of the calls. Each call is watched, and the rare
 * one that fails keeps its error only if no failure so far has had a later timestamp.
 */
import {
  type AllocaInst,
  AttributeSet,
  arrayType,
  constInt,
  constZero,
  functionType,
  IRBuilder,
  type IRFunction,
  i32,
  i64,
  type Module,
  ptr,
  type Type,
  type Value,
  voidType,
} from "../ir/index.ts";
import { constantTerm, type Polynomial, stride } from "../scop/polynomial.ts";
import { atLane, LANE_VARIABLE } from "./atoms.ts";
import type { Emitter } from "./emitter.ts";

/** In terms of the new loops, and linear in the lane. */
export type Timestamp = readonly Polynomial[];

const stepOf = (part: Polynomial): bigint => constantTerm(stride(part, LANE_VARIABLE));

/** Whether the source makes the calls of higher lanes later. */
export function followsLanes(timestamp: Timestamp): boolean {
  return (timestamp.map(stepOf).find((step) => step !== 0n) ?? 0n) >= 0n;
}

function errnoAddress(builder: IRBuilder): Value {
  const errno = builder.call(builder.module.declareFunction("__errno_location", functionType(ptr, [])), []);
  // So that LLVM asks only once in a loop.
  errno.attributes = AttributeSet.of("readnone", "nounwind", "willreturn");
  return errno;
}

/** Makes a call, and gives its error, or zero, instead of leaving that in `errno`. */
export function watching(builder: IRBuilder, call: () => Value): { readonly result: Value; readonly error: Value } {
  const errno = errnoAddress(builder);
  const before = builder.load(i32, errno);
  builder.store(constZero(i32), errno);
  const result = call();
  const error = builder.load(i32, errno);
  builder.store(before, errno);
  return { result, error };
}

/** Takes the latest timestamp so far, an error and its timestamp. Two of different lengths differ before the shorter ends. */
function recorderOf(module: Module, length: number): IRFunction {
  const name = `loopwright.errno.${length}`;
  const known = module.getFunction(name);
  if (known !== null) return known;
  const fn = module.addFunction(name, functionType(voidType, [ptr, i32, ...new Array<Type>(length).fill(i64)]));
  fn.linkage = "internal";
  fn.attributes = fn.attributes.with("cold", "noinline", "nounwind", "uwtable");
  const [latest, error, ...parts] = fn.args;
  const [builder, later, done] = [new IRBuilder(fn.addBlock("entry")), fn.addBlock("later"), fn.addBlock("done")];
  const places = parts.map((_, at) => builder.gep(i64, latest, [constInt(i64, at)]));
  for (const [at, part] of parts.entries()) {
    const [old, decided, next] = [
      builder.load(i64, places[at]),
      fn.addBlock("decided", later),
      fn.addBlock("same", later),
    ];
    builder.condBr(builder.icmp("ne", part, old), decided, next);
    builder.atEnd(decided).condBr(builder.icmp("sgt", part, old), later, done);
    builder.atEnd(next);
  }
  builder.br(later);
  builder.atEnd(later).store(error, errnoAddress(builder));
  for (const [at, part] of parts.entries()) builder.store(part, places[at]);
  builder.br(done);
  builder.atEnd(done).ret();
  return fn;
}

export class ErrnoOrder {
  private latest: AllocaInst | undefined;

  constructor(private readonly emitter: Emitter) {}

  /** Before the new loops. */
  open(): void {
    const { emitter } = this;
    const lengths = emitter.scop.statements.flatMap(({ operations }) =>
      operations.flatMap((step) => (step.kind === "compute" && step.timestamp?.length) || []),
    );
    if (lengths.length === 0) return;
    this.latest = emitter.slot(arrayType(Math.max(...lengths), i64), "lw.errno.time");
    emitter.builder.store(constInt(i64, -(1n << 63n)), this.latest);
  }

  /** Follows a call that was watched. `lane` gives the one that failed. */
  record(error: Value, timestamp: Timestamp, lane: () => Value): void {
    const { emitter, latest } = this;
    const { builder, indices } = emitter;
    if (latest === undefined) throw new Error("a call with a timestamp stands outside its nest");
    emitter.branch(builder.icmp("ne", error, constZero(i32)), () => {
      const failed = timestamp.some(stepOf) ? lane() : constZero(i64);
      const parts = timestamp.map((part) =>
        builder.add(indices.polynomial(atLane(part, 0), i64), builder.mul(failed, constInt(i64, stepOf(part)))),
      );
      builder.call(recorderOf(builder.module, parts.length), [latest, error, ...parts]);
    });
  }
}
