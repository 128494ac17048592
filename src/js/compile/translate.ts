/** Takes a lowered kernel through the loop optimiser, to the bytes of a WebAssembly module. */

import { DominatorTree, type Loop, LoopInfo, underlyingObject } from "../../analysis/index.ts";
import {
  type BasicBlock,
  functionType,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isOpcode,
  voidType,
} from "../../ir/index.ts";
import { improveNests } from "../../pipeline/improve-nests.ts";
import type { Outcome } from "../../report/outcome.ts";
import { postorder } from "../../support/graph/traversal.ts";
import { removeDeadValues } from "../../transforms/adce.ts";
import { canonicaliseFlatFunction } from "../../transforms/canonicalise.ts";
import { instructionsOf } from "../../transforms/edit/cfg.ts";
import { replaceAggregates } from "../../transforms/sroa.ts";
import { tinyLoops } from "../../transforms/unrolling/short-loops.ts";
import { unrollLoops } from "../../transforms/unrolling/unroll.ts";
import { emitWasm } from "../../wasm/emit.ts";
import { ENTRY } from "../runtime/contract.ts";
import { mergeChecks } from "./bounds.ts";
import { hasChannels, packChannels } from "./channels.ts";
import { convertOnce } from "./doubles/convert.ts";
import { isCopier } from "./doubles/copies.ts";
import type { Lowered } from "./lower/lower.ts";
import { isIrregular } from "./provenance.ts";
import { straightenRing } from "./rings/straighten.ts";
import { Workload } from "./workload.ts";

/** So many taps of a filter's row are written out. Filters of 7 × 7 and 9 × 9 then ran 1.5 and 1.3 times as fast. */
const MOST_TAPS = 9;
/** Instructions, with the checks of two or three indices. */
const MOST_IN_TAP = 48;

/** Its order is fixed, so lanes go along a loop around it. Written out, its taps share their loads. */
const isShortSum = ({ header, blocks, isInnermost, parent }: Loop): boolean =>
  isInnermost &&
  parent !== null &&
  header.phis.some(({ type }) => type.kind === "float") &&
  instructionsOf(blocks).length <= MOST_IN_TAP &&
  !instructionsOf(blocks).some(({ opcode }) => opcode === "store");

/** A loop over the four channels of a pixel may be the one to run in lanes, unless the pixel is looked up. */
function mostTripsToUnroll(loop: Loop): number {
  if (isShortSum(loop)) return MOST_TAPS;
  const { blocks } = loop;
  const looksUp = (step: Instruction): boolean => step.opcode === "load" && isIrregular(step.pointer);
  return blocks.some(({ instructions }) => instructions.some(looksUp)) ? 4 : 3;
}

export function optimise(lowered: Lowered, observe: (outcome: Outcome) => void): void {
  const { fn, example, contract, wrongGuess } = lowered;
  canonicaliseFlatFunction(fn);
  if (unrollLoops(fn, tinyLoops(fn, mostTripsToUnroll)) > 0) canonicaliseFlatFunction(fn);
  for (let rings = 0; wrongGuess && straightenRing(fn, rings, wrongGuess); rings++) canonicaliseFlatFunction(fn);
  if (convertOnce(lowered)) canonicaliseFlatFunction(fn);
  // The model takes the checks of regular indices out of the loops, and is best given them as they are.
  if (mergeChecks(fn, contract.exits, isIrregular)) canonicaliseFlatFunction(fn);
  const loops = new LoopInfo(new DominatorTree(fn));
  const workload = new Workload(loops, example ?? new Map());
  improveNests(
    loops,
    {},
    {
      observe,
      example,
      estimate: workload.isTelling ? (value) => workload.fixedNumberOf(value) : undefined,
      isLeft: (loop) => hasChannels(loop, contract.exits),
    },
  );
  // The optimiser's loops keep their variables in slots.
  replaceAggregates(fn);
  mergeChecks(fn, contract.exits, () => true);
  if (packChannels(fn, contract.exits)) removeDeadValues(fn);
}

function mayWriteInput(instruction: Instruction): boolean {
  if (instruction.opcode === "store" || (instruction.opcode === "call" && instruction.intrinsic === "memset")) {
    const object = underlyingObject(instruction.opcode === "store" ? instruction.pointer : instruction.operand(0));
    return !isOpcode(object, "alloca") && !(isOpcode(object, "call") && object.calledFunction?.name === "allocate");
  }
  if (instruction.opcode !== "call" || instruction.hasAttribute("speculatable") || isCopier(instruction)) return false;
  return instruction.calledFunction?.isDeclaration === false || /^(mem|masked\.s)/.test(instruction.intrinsic ?? "");
}

/**
 * A workspace's arrays are written in place, so giving up means undoing. This asks the host for a backup before
 * any write after which the code could still give up. An optimised nest has made its checks by then, and needs none.
 */
function requestBackups(fn: IRFunction): void {
  const exits = fn.module.getFunction("giveUp")?.instructionUsers.map(({ block }) => block) ?? [];
  const loops = new LoopInfo(new DominatorTree(fn));
  const places = new Set<BasicBlock>();
  for (const block of postorder(exits, ({ predecessors }) => predecessors)) {
    if (!block.instructions.some(mayWriteInput)) continue;
    let loop = loops.loopOf(block);
    while (loop?.parent) loop = loop.parent;
    places.add((loop && loops.dominators.immediateDominator(loop.header)) ?? block);
  }
  const backUp = fn.module.declareFunction("backUp", functionType(voidType, []));
  for (const block of places) new IRBuilder().atStart(block).call(backUp, []);
}

export function emit(fn: IRFunction): Uint8Array<ArrayBuffer> {
  requestBackups(fn);
  return emitWasm(fn.module, { importMemory: true, exports: [ENTRY], consume: true });
}
