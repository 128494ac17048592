/** Small arrays on the stack that live and die within one iteration, such as a row of accumulators. */
import { type Instruction, isOpcode } from "../../ir/index.ts";
import { isLifetimeMarker, slotSize } from "../../transforms/edit/slots.ts";
import { content } from "../algebra/terms.ts";
import type { Context } from "../values/context.ts";
import type { AccessSite } from "./sites.ts";

export interface LocalArray {
  readonly length: number;
  /** How many loops of the extent make a fresh one in each iteration. */
  readonly depth: number;
}

const MAX_BYTES = 4096;

/** `sites` are all those that have one root. */
export function asLocalArray({ extent, symbols }: Context, sites: readonly AccessSite[]): LocalArray | undefined {
  const [{ root, type, size }] = sites;
  const bytes = isOpcode(root, "alloca") ? slotSize(root) : null;
  if (bytes === null || bytes > MAX_BYTES || bytes % size !== 0) return undefined;
  const isElement = (site: AccessSite): boolean =>
    site.type === type && symbols.isAffine(site.offset) && content(site.offset) % BigInt(size) === 0n;
  if (!sites.every(isElement)) return undefined;
  const users = new Set<Instruction>(root.instructionUsers);
  for (const user of users)
    if (user.opcode === "getelementptr") for (const next of user.instructionUsers) users.add(next);
  const isAccess = (user: Instruction): boolean =>
    sites.some(({ instruction }) => instruction === user) &&
    !(user.opcode === "store" && user.value.type.kind === "ptr");
  const markers = [...users].filter(isLifetimeMarker);
  if (![...users].every((user) => user.opcode === "getelementptr" || markers.includes(user) || isAccess(user)))
    return undefined;
  const starts = markers.filter((marker) => isOpcode(marker, "call") && marker.intrinsic === "lifetime.start");
  if (starts.length !== 1 || !extent.contains(starts[0])) return undefined;
  const [start] = starts;
  const around = extent.loopsAround(start.block);
  const follows = ({ instruction }: AccessSite): boolean =>
    extent.position(start) < extent.position(instruction) &&
    extent.dominates(start.block, instruction.block) &&
    around.every((loop) => loop.contains(instruction));
  return sites.every(follows) ? { length: bytes / size, depth: around.length } : undefined;
}
