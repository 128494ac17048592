/** Turns a load from a choice of addresses, as `std::min` returns, into a choice of loaded values. */
import { hasSideEffects } from "../analysis/index.ts";
import {
  type Instruction,
  IRBuilder,
  isOpcode,
  type LoadInst,
  type PhiInst,
  type SelectInst,
  type Value,
} from "../ir/index.ts";
import { eraseIfDead } from "./edit/erase.ts";
import { prependPhi } from "./edit/make.ts";
import { forgetPath, isLoadableAt } from "./edit/speculate.ts";

/** How deep selects of selects are followed. */
const MAX_NESTING = 8;

/** Rewrites the loads from `choice` for which every address is safe to read. Says whether there were any. */
export function unmergeLoads(choice: SelectInst | PhiInst): boolean {
  let changed = false;
  for (const user of choice.instructionUsers) {
    if (user.opcode === "select" && user.type === choice.type && !user.erased)
      changed = unmergeOwnLoads(user) || changed;
  }
  return (!choice.erased && unmergeOwnLoads(choice)) || changed;
}

function unmergeOwnLoads(choice: SelectInst | PhiInst): boolean {
  let changed = false;
  for (const load of choice.instructionUsers) {
    if (load.opcode !== "load" || !load.isSimple) continue;
    const value = choice.opcode === "select" ? throughSelect(choice, load) : throughPhi(choice, load);
    if (value === null) continue;
    load.replaceAndErase(value);
    changed = true;
  }
  if (changed) eraseIfDead(choice);
  return changed;
}

function canLoadAll(pointer: Value, model: LoadInst, position: Instruction, depth: number): boolean {
  if (!isOpcode(pointer, "select")) return isLoadableAt(pointer, model, position);
  const arms = [pointer.trueValue, pointer.falseValue];
  return depth < MAX_NESTING && arms.every((arm) => canLoadAll(arm, model, position, depth + 1));
}

function loadAll(pointer: Value, model: LoadInst, builder: IRBuilder): Value {
  if (isOpcode(pointer, "select")) {
    const [a, b] = [pointer.trueValue, pointer.falseValue].map((arm) => loadAll(arm, model, builder));
    return builder.select(pointer.condition, a, b, model.name);
  }
  const load = model.clone();
  load.pointer = pointer;
  forgetPath(load);
  return builder.insert(load);
}

function throughSelect(select: SelectInst, load: LoadInst): Value | null {
  return canLoadAll(select, load, load, 0) ? loadAll(select, load, new IRBuilder(load)) : null;
}

/**
 * Whether a load from `pointer` may again be a load from a phi, which `load` is about to become. Moving such loads
 * could follow a loop for ever. Without them, a load passes through at most one phi.
 */
function mayComeRound(pointer: Value, load: LoadInst, depth: number): boolean {
  if (!isOpcode(pointer, "select")) return pointer === load || isOpcode(pointer, "phi");
  const arms = [pointer.trueValue, pointer.falseValue];
  return depth === MAX_NESTING || arms.some((arm) => mayComeRound(arm, load, depth + 1));
}

function throughPhi(phi: PhiInst, load: LoadInst): Value | null {
  if (load.parent !== phi.parent) return null;
  for (let at = load.previous; at !== null; at = at.previous) if (hasSideEffects(at)) return null;
  const entries = phi.incoming;
  const isSafe = entries.every(({ value, block }) => {
    const end = block.terminator;
    if (end.opcode !== "br" || mayComeRound(value, load, 0)) return false;
    return (
      (end.condition === null && !isOpcode(value, "select")) ||
      (end.trueTarget !== end.falseTarget && canLoadAll(value, load, end, 0))
    );
  });
  if (!isSafe) return null;
  const merged = prependPhi(phi.block, load.type, load.name);
  for (const { value, block } of entries)
    merged.addIncoming(loadAll(value, load, new IRBuilder(block.terminator)), block);
  return merged;
}
