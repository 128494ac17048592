/** The few instructions that edits of the control flow keep making. */
import {
  type AllocaInst,
  type BasicBlock,
  type BrInst,
  constInt,
  createInstruction,
  type Instruction,
  i32,
  type MDNode,
  type PhiInst,
  pointerType,
  type Type,
  voidType,
} from "../../ir/index.ts";

export function appendJump(block: BasicBlock, target: BasicBlock, location: MDNode | null): BrInst {
  const jump = createInstruction("br", voidType, [target]);
  jump.debugLoc = location;
  block.append(jump);
  return jump;
}

/** A phi with no entries yet. */
export function prependPhi(block: BasicBlock, type: Type, name: string): PhiInst {
  const phi = createInstruction("phi", type, []);
  phi.name = name;
  block.insert(phi, block.first);
  return phi;
}

export function insertSlot(position: Instruction, type: Type, name: string, align: number): AllocaInst {
  const layout = position.fn.module.dataLayout;
  const slot = createInstruction("alloca", pointerType(layout.allocaAddressSpace), [constInt(i32, 1)]);
  slot.allocatedType = type;
  slot.name = name;
  slot.align = Math.max(align, layout.preferredAlign(type));
  slot.insertBefore(position);
  return slot;
}

/** A name derived from another, unless that is empty. */
export function suffixed(name: string, suffix: string): string {
  return name === "" ? "" : `${name}.${suffix}`;
}
