/** The clean-up before lowering. The engine shares and hoists arithmetic by itself, but leaves memory as it finds it. */
import { DominatorTree } from "../analysis/index.ts";
import { type CallInst, constInt, constZero, IRBuilder, type IRFunction, i32 } from "../ir/index.ts";
import { removeDeadValues } from "../transforms/adce.ts";
import { eliminateCommonSubexpressions } from "../transforms/early-cse.ts";
import { removeUnreachableBlocks } from "../transforms/edit/cfg.ts";
import { replaceAggregates } from "../transforms/sroa.ts";
import { divideAsFloats } from "./quotients.ts";
import { scalarise } from "./scalarise.ts";
import { skipSlowArms } from "./skipping.ts";

/** What loops that were optimised for a native target ask on entry: they get the initial mode, the narrower vectors, and no pages. */
const ANSWERS: Readonly<Record<string, (call: CallInst) => void>> = {
  "llvm.x86.sse.stmxcsr": (call) => new IRBuilder(call).store(constInt(i32, 0x1f80), call.args[0]),
  "llvm.aarch64.get.fpcr": (call) => call.replaceAllUsesWith(constInt(call.type, 0)),
  "loopwright.processor": (call) => call.replaceAllUsesWith(constInt(call.type, 2)),
  "loopwright.map": (call) => call.replaceAllUsesWith(constZero(call.type)),
  "loopwright.unmap": () => {},
};

function answerNativeTests(fn: IRFunction): void {
  for (const [name, answer] of Object.entries(ANSWERS))
    for (const call of fn.module.getFunction(name)?.instructionUsers ?? [])
      if (call.opcode === "call" && call.fn === fn) {
        answer(call);
        call.erase();
      }
}

export function prepare(fn: IRFunction): void {
  answerNativeTests(fn);
  removeUnreachableBlocks(fn);
  const dominators = new DominatorTree(fn);
  replaceAggregates(fn, dominators);
  divideAsFloats(fn);
  scalarise(fn);
  eliminateCommonSubexpressions(fn, dominators);
  removeDeadValues(fn);
  skipSlowArms(fn);
}
