/**
 * JavaScript computes in doubles, so each read of a `Float32Array` or of pixels is a conversion too, which costs as much
 * as the multiplication and the addition that follow. Where a nest reads each element many times, it gets a copy in
 * doubles instead. Interleaved channels get a copy each, in which neighbouring pixels are then neighbours.
 */

import {
  DominatorTree,
  isIdentifiedObject,
  type Loop,
  LoopInfo,
  ModRef,
  memoryEffect,
  underlyingObject,
  underlyingObjects,
} from "../../../analysis/index.ts";
import {
  constInt,
  Flag,
  f64,
  type Instruction,
  IRBuilder,
  i32,
  isOpcode,
  type LoadInst,
  type Value,
} from "../../../ir/index.ts";
import { sequence } from "../../../presburger/row.ts";
import { instructionsOf } from "../../../transforms/edit/cfg.ts";
import { constantTripsOf } from "../../../transforms/unrolling/counters.ts";
import type { Lowered } from "../lower/lower.ts";
import { isIrregular } from "../provenance.ts";
import { Workload } from "../workload.ts";
import { type Conversion, copier, extentOf, LEAST_REUSE } from "./copies.ts";
import { mirrorFloats } from "./mirrors.ts";
import { multipleOf } from "./multiples.ts";

/** A larger copy comes from memory again in each round of an iterative method, which then gains nothing. */
const CACHED_BYTES = 512 << 10;
const MOST_BYTES = 64 << 20;
/** Look-ups may land anywhere, so their copy must stay in the last cache. Resampling then takes 10 to 20% less time. */
const MOST_LOOKED_UP_BYTES = 4 << 20;
const MOST_CHANNELS = 4;
/** A load of which only a double is made. */
interface Read {
  readonly load: LoadInst;
  readonly conversion: Conversion;
  readonly double: Instruction;
  /** Their sum is the position in the array. */
  readonly indices: readonly Value[];
}

function readOf(load: Instruction): Read | undefined {
  if (load.opcode !== "load") return undefined;
  const only = ({ instructionUsers: users }: Instruction): Instruction | undefined =>
    users.length === 1 ? users[0] : undefined;
  const next = only(load);
  const double = next?.opcode === "zext" || next?.opcode === "sext" ? only(next) : next;
  if (double?.type !== f64 || (double.opcode !== "fpext" && double.opcode !== "sitofp")) return undefined;
  const indices: Value[] = [];
  let { pointer } = load;
  for (; isOpcode(pointer, "getelementptr") && pointer.sourceType === load.type; pointer = pointer.pointer)
    indices.push(pointer.indices[0]);
  if (pointer !== underlyingObject(pointer)) return undefined;
  return { load, double, indices, conversion: next?.opcode === "zext" ? "uitofp" : double.opcode };
}

function mayWrite(step: Instruction, array: Value): boolean {
  const isBlockWrite = step.opcode === "call" && step.intrinsic?.startsWith("mem");
  const target = step.opcode === "store" ? step.pointer : isBlockWrite ? step.operand(0) : undefined;
  if (target) return underlyingObjects(target).some((object) => object === array || !isIdentifiedObject(object));
  return step.opcode === "call" && memoryEffect(step) !== ModRef.none && step.calledFunction?.name !== "allocate";
}

/** `reads` are alike, and of one array. */
function redirect(nest: Loop, array: Value, bytes: Value, reads: readonly Read[]): void {
  const [{ load, conversion }] = reads;
  const divides = (stride: number): boolean =>
    reads.every(({ indices }) => indices.every((index) => multipleOf(index, stride)));
  const stride = sequence(1, MOST_CHANNELS).findLast(divides) ?? 1;
  const before = new IRBuilder().beforeTerminator(nest.preheader() ?? nest.header);
  const copy = copier(before.module, load.type, conversion, stride);
  const channels = new Map<number, Value>();
  for (const { double, indices } of reads) {
    const b = new IRBuilder(double);
    const parts = indices.flatMap((index) => multipleOf(index, stride) ?? []);
    const rest = parts.reduce((sum, part) => sum + part.rest, 0);
    const pixels = Math.floor(rest / stride);
    const channel = rest - pixels * stride;
    const doubles =
      channels.get(channel) ??
      before.call(
        copy,
        [before.gep(load.type, array, [constInt(i32, channel)]), bytes],
        "name" in array ? array.name : "",
      );
    channels.set(channel, doubles);
    const address = [...parts.map(({ quotient }) => quotient(b)), constInt(i32, pixels)].reduce(
      (base, index) => b.gep(f64, base, [index], { flags: Flag.inbounds }),
      doubles,
    );
    double.replaceAndErase(b.load(f64, address));
  }
}

/** Says whether any nest has changed. What it leaves behind is dead code. */
export function convertOnce(lowered: Lowered): boolean {
  const { fn, example } = lowered;
  const loops = new LoopInfo(new DominatorTree(fn));
  const workload = new Workload(loops, example ?? new Map());
  let hasChanged = false;
  for (const nest of loops.topLevel) {
    // With a loop over the channels, they would stay interleaved, and lanes take bytes apart more cheaply than doubles.
    if (nest.preorder().some((loop) => constantTripsOf(loop) === MOST_CHANNELS)) continue;
    const steps = instructionsOf(nest.blocks);
    const groups = new Map<Value, Read[]>();
    for (const read of steps.flatMap((step) => readOf(step) ?? [])) {
      const array = underlyingObject(read.load.pointer);
      groups.set(array, [...(groups.get(array) ?? []), read]);
    }
    for (const [array, reads] of groups) {
      const [{ load, conversion }, preheader] = [reads[0], nest.preheader()];
      const extent = extentOf(array, nest, lowered, workload);
      if (!extent || !preheader || steps.some((step) => mayWrite(step, array))) continue;
      const elements = extent.likelyBytes / fn.module.dataLayout.allocSize(load.type);
      const alike = reads.filter((read) => read.load.type === load.type && read.conversion === conversion);
      const uses = alike.reduce((sum, read) => sum + workload.runsOf(read.load, 8 * elements <= CACHED_BYTES), 0);
      const most = alike.some(({ indices }) => indices.some(isIrregular)) ? MOST_LOOKED_UP_BYTES : MOST_BYTES;
      if (!(uses >= LEAST_REUSE * elements && 8 * elements <= most)) continue;
      redirect(nest, array, extent.bytes(new IRBuilder().beforeTerminator(preheader)), alike);
      hasChanged = true;
    }
    hasChanged = mirrorFloats(nest, lowered, workload) || hasChanged;
  }
  return hasChanged;
}
