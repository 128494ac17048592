/**
 * Keeps what we allocate out of the host's frame, which a recursive host pays for at every level. The canonical form
 * may have brought in a helper's arrays, or the buffers of a search that runs ahead. The loop that uses such a slot
 * becomes a function of its own.
 */
import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import {
  type AllocaInst,
  constPoison,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isOpcode,
  type Type,
  type Use,
} from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { isHint } from "../../target/library-calls.ts";
import { isArithmetic } from "../../transforms/canonical/summaries.ts";
import { instructionsOf } from "../../transforms/edit/cfg.ts";
import { isDebugIntrinsic } from "../../transforms/edit/debug.ts";
import { arrayBytes, arraySlots, staticSlots } from "../../transforms/edit/slots.ts";
import { splitEdge, splitPredecessors } from "../../transforms/edit/split.ts";
import type { Area } from "../versioning/version-scop.ts";
import { blocksOf, extract, isHelper } from "./extract.ts";

/** LLVM keeps no more than this in registers, once it has unrolled the loops over it. */
const FEW_BYTES = 64;

/** Whether it does the same in another frame, and cannot lead back to the host. */
function isMovable(step: Instruction): boolean {
  if (step.opcode !== "call") return !["invoke", "callbr", "alloca", "va_arg", "indirectbr"].includes(step.opcode);
  if (step.intrinsic !== null)
    return (
      isHint(step) ||
      step.hasAttribute("speculatable") ||
      /^(mem|lifetime|sideeffect|x86\.sse\.stm)/.test(step.intrinsic)
    );
  const callee = step.calledFunction;
  return callee !== null && (isHelper(callee) || (step.hasAttribute("nounwind") && isArithmetic(step)));
}

function canMove(loop: Loop): boolean {
  const isPlain = loop.preheader() !== null && loop.exitBlocks().length === 1;
  return isPlain && instructionsOf(loop.blocks).every(isMovable);
}

/** The outermost loop that can take a slot along: the slot's life starts in it, and all its uses are there. */
function ownerOf(slot: AllocaInst, loops: LoopInfo): Loop | undefined {
  const users = preorder(slot.instructionUsers, (user) =>
    user.type.kind === "ptr" && user.opcode !== "load" ? user.instructionUsers : [],
  );
  const start = users.find((call) => call.opcode === "call" && call.intrinsic === "lifetime.start");
  let owner: Loop | undefined;
  for (let loop = start && loops.loopOf(start.block); loop; loop = loop.parent)
    if (users.every((user) => loop?.contains(user)) && canMove(loop)) owner = loop;
  return owner;
}

function moveOut(loop: Loop, slots: readonly AllocaInst[]): void {
  // A debugger cannot follow a variable from one function into the other.
  for (const step of [...slots, ...instructionsOf(loop.blocks)]) {
    if (step.type.kind !== "void") step.redirectMentions(constPoison(step.type));
    step.debugRecords = [];
    step.setMetadata("DIAssignID", null);
    if (isDebugIntrinsic(step)) step.erase();
  }
  const [exit] = loop.exitBlocks();
  const entry = splitEdge(loop.preheader() ?? loop.header, loop.header, "nest");
  const end = splitEdge(splitPredecessors(exit, loop.exitingBlocks(), "nest.exit"), exit, "nest.end");
  extract({ entry, end }, "nest", new Set(staticSlots(entry.fn).filter((slot) => !slots.includes(slot))));
}

/** `fn` is what has become of `original`. */
export function moveAddedSlots(fn: IRFunction, original: IRFunction): void {
  const allowed = arrayBytes(original) + FEW_BYTES;
  while (arrayBytes(fn) > allowed) {
    const loops = new LoopInfo(new DominatorTree(fn));
    const owned = arraySlots(fn).map((slot) => ({ slot, owner: ownerOf(slot, loops) }));
    const loop = owned.find(({ owner }) => owner !== undefined)?.owner;
    if (loop === undefined) return;
    moveOut(
      loop,
      owned.flatMap(({ slot, owner }) => (owner === loop ? slot : [])),
    );
  }
}

const isWholeAccess = ({ user, index }: Use, type: Type): boolean =>
  (isOpcode(user, "load") || (isOpcode(user, "store") && index === 1)) && user.isSimple && user.accessType === type;

/**
 * A variable that both an area and its host use goes in and out as a value, so that the host needs no slot for it.
 * The area must not change it before it refuses.
 */
export function passVariables(area: Area): void {
  const blocks = blocksOf(area);
  const isInside = ({ block }: Instruction): boolean => blocks.has(block);
  const [[before], [last]] = [area.entry.predecessors, area.end.predecessors];
  for (const slot of staticSlots(area.entry.fn)) {
    const type = slot.allocatedType;
    const uses = slot.uses.filter(({ user }) => user.kind === "instruction" && isInside(user));
    const isShared = uses.length > 0 && uses.length < slot.uses.length;
    if (!isShared || type.kind !== "int" || !slot.uses.every((use) => isWholeAccess(use, type))) continue;
    const own = new IRBuilder(slot).alloca(type, slot.name);
    for (const use of uses) use.set(own);
    new IRBuilder().atStart(area.entry).store(new IRBuilder(before.terminator).load(type, slot), own);
    new IRBuilder().atStart(area.end).store(new IRBuilder(last.terminator).load(type, own), slot);
  }
}
