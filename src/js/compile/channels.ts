/**
 * The channels of a pixel as lanes (Larsen and Amarasinghe, "Exploiting superword level parallelism", 2000). It is for
 * an innermost loop that sums three or four neighbouring elements alike, where the loops around it cannot run in step,
 * as in resizing by a table of taps.
 */
import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import {
  type BasicBlock,
  constPoison,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isBinary,
  isOpcode,
  type LoadInst,
  type PhiInst,
  type Value,
  vectorType,
} from "../../ir/index.ts";

/** With three channels the fourth lane reads what follows, for which every array has room. */
const LANES = 4;
const MAX_GROUPS = 64;

/** The values of one operation in each channel, with those of its operands. A value that all share has none. */
interface Group {
  readonly values: readonly Value[];
  readonly operands: readonly Group[];
}

const narrowest = (value: Value): Value => (isOpcode(value, "sext") ? value.value : value);

function indexOf({ pointer }: LoadInst): { base: Value; index: Value; root: Value; offset: number } | undefined {
  if (!isOpcode(pointer, "getelementptr")) return undefined;
  const [base, index] = pointer.operands;
  let [root, offset] = [narrowest(index), 0];
  while (isOpcode(root, "add") && root.hasFlag("nsw") && root.rhs.kind === "int")
    [root, offset] = [narrowest(root.lhs), offset + root.rhs.number];
  return { base, index, root, offset };
}

function areNeighbours(loads: readonly LoadInst[]): boolean {
  const places = loads.map(indexOf);
  const [first] = places;
  return places.every(
    (place, at) =>
      place && first && place.base === first.base && place.root === first.root && place.offset === first.offset + at,
  );
}

const isShared = ({ values }: Group): boolean => values.every((value) => value === values[0]);

/** What the loop computes for the next iteration, if it is the same in each channel and nothing else needs its parts. */
function groupsOf(loop: Loop, phis: readonly PhiInst[], latch: BasicBlock): Group[] | undefined {
  const found: Group[] = [];
  const groupOf = (values: readonly Value[]): Group | undefined => {
    const [first] = values;
    const known = found.find((group) => group.values.every((value, at) => value === values[at]));
    if (known || isShared({ values, operands: [] })) return known ?? { values, operands: [] };
    const steps = values.filter((value): value is Instruction => value.kind === "instruction" && loop.contains(value));
    if (steps.length < values.length || first.kind !== "instruction" || found.length > MAX_GROUPS) return undefined;
    if (steps.some(({ opcode, type }) => opcode !== first.opcode || type !== first.type)) return undefined;
    const isLeaf =
      steps.every((step, at) => step === phis[at]) ||
      (steps.every((step) => step.opcode === "load") && areNeighbours(steps));
    const isLanewise =
      (isBinary(first) && !/[su](div|rem)|frem/.test(first.opcode)) ||
      (first.info.class === "cast" && first.type.kind !== "ptr");
    if (!isLeaf && !(isLanewise && steps.every((step) => step.operand(0).type === first.operand(0).type)))
      return undefined;
    const operands: Group[] = [];
    found.push({ values, operands });
    for (const at of isLeaf ? [] : first.operands.keys()) {
      const operand = groupOf(steps.map((step) => step.operand(at)));
      if (operand === undefined) return undefined;
      operands.push(operand);
    }
    return found.find((group) => group.values === values);
  };
  const isAlike = groupOf(phis.map((phi) => phi.incomingValueFor(latch))) !== undefined;
  const all = new Set(found.flatMap(({ values }) => values));
  const isNeeded = (value: Value): boolean =>
    value.kind === "instruction" &&
    value.instructionUsers.some((user) => !all.has(user) && (value.opcode !== "phi" || loop.contains(user)));
  const readsNeighbours = found.some(({ values }) => isOpcode(values[0], "load"));
  return isAlike && readsNeighbours && phis.every((phi) => all.has(phi)) && ![...all].some(isNeeded)
    ? found
    : undefined;
}

function channelsOf(loop: Loop): { phis: PhiInst[]; groups: Group[] } | undefined {
  const latch = loop.latch();
  const ends = loop.exitBlocks().filter(({ terminator }) => terminator.opcode !== "unreachable");
  const isPlain = ({ instructions, successors }: BasicBlock): boolean =>
    successors.filter((next) => loop.contains(next)).length === 1 &&
    instructions.every(
      (step) => step.opcode !== "store" && (step.opcode !== "call" || step.hasAttribute("speculatable")),
    );
  if (!latch || !loop.preheader() || !loop.isInnermost || ends.length !== 1 || !loop.blocks.every(isPlain))
    return undefined;
  const all = [...loop.header.phis];
  for (const count of [LANES, LANES - 1])
    for (let start = 0; start + count <= all.length; start++) {
      const phis = all.slice(start, start + count);
      const groups = groupsOf(loop, phis, latch);
      if (groups !== undefined) return { phis, groups };
    }
  return undefined;
}

export const hasChannels = (loop: Loop): boolean => channelsOf(loop) !== undefined;

function pack(loop: Loop, phis: readonly PhiInst[], groups: readonly Group[]): void {
  const [before, latch] = [loop.preheader(), loop.latch()] as BasicBlock[];
  const b = new IRBuilder().beforeTerminator(before);
  const lanesOf = ({ type }: Value): ReturnType<typeof vectorType> => vectorType(LANES, type);
  const firsts = Array.from({ length: LANES }, (_, lane) => (phis[lane] ?? phis[0]).incomingValueFor(before));
  const first = firsts.reduce<Value>(
    (vector, value, lane) => b.insertElement(vector, value, lane),
    constPoison(lanesOf(phis[0])),
  );
  const sums = b.before(phis[0]).phi(lanesOf(phis[0]), [{ value: first, block: before }]);
  const known = new Map<Group, Value>();
  const emit = (group: Group): Value => {
    const [value] = group.values;
    const operands = group.operands.map((operand) => known.get(operand) ?? emit(operand));
    if (isShared(group) || value.kind !== "instruction") return b.splat(LANES, value);
    if (value.opcode === "phi") return sums;
    const vector =
      value.opcode === "load"
        ? b.load(lanesOf(value), value.pointer, { align: 1 })
        : isBinary(value)
          ? b.binary(value.opcode, operands[0], operands[1])
          : b.cast(value.opcode as "sext", operands[0], lanesOf(value));
    known.set(group, vector);
    return vector;
  };
  // Every check of the iteration has passed by its end, and nothing has been stored.
  b.beforeTerminator(latch);
  sums.addIncoming(emit(groups[0]), latch);
  for (const [lane, phi] of phis.entries())
    for (const use of phi.uses.filter(({ user }) => user.kind === "instruction" && !loop.contains(user))) {
      const user = use.user as Instruction;
      if (user.opcode === "phi") b.beforeTerminator(user.incomingBlocks[user.operandUses.indexOf(use)]);
      else b.before(user);
      use.set(b.extractElement(sums, lane));
    }
}

/** Says whether any loop has changed. What it leaves behind is dead code. */
export function packChannels(fn: IRFunction): boolean {
  const found = new LoopInfo(new DominatorTree(fn)).preorder().filter((loop) => {
    const channels = channelsOf(loop);
    if (channels) pack(loop, channels.phis, channels.groups);
    return channels;
  });
  return found.length > 0;
}
