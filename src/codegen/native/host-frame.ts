/**
 * Keeps what we allocate out of the host's frame, which a recursive host pays for at every level. The canonical form
 * may have brought in a helper's arrays, or the buffers of a search that runs ahead. The loop that uses such a slot
 * becomes a function of its own.
 */
import {
  BasicAliasAnalysis,
  DominatorTree,
  isCaptured,
  isFunctionLocal,
  type Loop,
  LoopInfo,
  underlyingObjects,
} from "../../analysis/index.ts";
import {
  type AllocaInst,
  constPoison,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isOpcode,
  type Type,
  type Use,
  type Value,
} from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { isHint } from "../../target/library-calls.ts";
import { isArithmetic } from "../../transforms/canonical/summaries.ts";
import { instructionsOf } from "../../transforms/edit/cfg.ts";
import { isDebugIntrinsic } from "../../transforms/edit/debug.ts";
import { arraySlots, bytesOf, staticSlots } from "../../transforms/edit/slots.ts";
import { splitEdge, splitPredecessors } from "../../transforms/edit/split.ts";
import type { WorkingCopy } from "../../transforms/edit/working-copy.ts";
import type { Area } from "../versioning/version-scop.ts";
import { blocksOf, extract, isHelper } from "./extract.ts";

/** LLVM keeps no more than this in registers, once it has unrolled the loops over it. */
const FEW_BYTES = 64;
const ARRAY_GUARDS = ["ssp", "sspstrong", "sspreq", "safestack"];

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

/** The pointers that a loop is given, and that are its only way to their `restrict` or local arrays. */
function pointersApart(loop: Loop): Set<Value> {
  const isGiven = (value: Value): boolean => value.type.kind === "ptr" && loop.isInvariant(value);
  const given = [...new Set(instructionsOf(loop.blocks).flatMap(({ operands }) => operands.filter(isGiven)))];
  const aliases = new BasicAliasAnalysis(loop.header.fn);
  const isApart = (pointer: Value): boolean =>
    underlyingObjects(pointer).every((object) => isFunctionLocal(object) && !isCaptured(object)) &&
    given.every(
      (other) => other === pointer || aliases.alias({ pointer, size: null }, { pointer: other, size: null }) === "no",
    );
  return new Set(given.filter(isApart));
}

function moveOut(loop: Loop, slots: readonly AllocaInst[]): void {
  // A debugger cannot follow a variable from one function into the other.
  for (const step of [...slots, ...instructionsOf(loop.blocks)]) {
    if (step.type.kind !== "void") step.redirectMentions(constPoison(step.type));
    step.debugRecords = [];
    step.setMetadata("DIAssignID", null);
    if (isDebugIntrinsic(step)) step.erase();
  }
  const apart = pointersApart(loop);
  const [exit] = loop.exitBlocks();
  const entry = splitEdge(loop.preheader() ?? loop.header, loop.header, "nest");
  const end = splitEdge(splitPredecessors(exit, loop.exitingBlocks(), "nest.exit"), exit, "nest.end");
  const call = extract({ entry, end }, "nest", new Set(staticSlots(entry.fn).filter((slot) => !slots.includes(slot))));
  const nest = call.callee as IRFunction;
  nest.attributes = nest.attributes.with(...ARRAY_GUARDS.filter((name) => call.fn.attributes.has(name)));
  for (const arg of nest.args) if (apart.has(call.args[arg.index])) arg.attributes = arg.attributes.with("noalias");
}

export function moveAddedSlots({ fn, original, map }: WorkingCopy): void {
  const own = new Set(staticSlots(original).map((slot) => map.get(slot)));
  const added = (): AllocaInst[] => arraySlots(fn).filter((slot) => !own.has(slot));
  for (let slots = added(); bytesOf(slots) > FEW_BYTES; slots = added()) {
    const loops = new LoopInfo(new DominatorTree(fn));
    const owners = slots.map((slot) => ownerOf(slot, loops));
    const ownedBy = (loop: Loop): AllocaInst[] => slots.filter((_, at) => owners[at] === loop);
    const loop = owners.find((owner) => owner !== undefined && bytesOf(ownedBy(owner)) > FEW_BYTES);
    if (loop === undefined) return;
    moveOut(loop, ownedBy(loop));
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
