/** Loads under a condition on data that can do without it. */
import type { BasicBlock } from "../../ir/index.ts";
import { rangeOf } from "../algebra/intervals.ts";
import { equal } from "../algebra/terms.ts";
import { unionKey } from "../flow/domains.ts";
import type { Arrays } from "../memory/arrays.ts";
import type { Site } from "../memory/sites.ts";
import type { Context } from "../values/context.ts";
import { leadsTo } from "../values/invariants.ts";
import { readableBytes } from "../values/places.ts";

function isAlwaysReadable({ symbols, bounds, layout }: Context, { root, offset, domain, size }: Site): boolean {
  const bytes = readableBytes(root, layout);
  if (bytes === 0 || symbols.hasData(offset)) return false;
  return domain.every((piece) => {
    const [low, high] = [bounds.lower(offset, piece), bounds.upper(offset, piece)];
    if (low === undefined || high === undefined || low.assuming.length + high.assuming.length > 0) return false;
    return rangeOf(symbols, low.value).low >= 0n && rangeOf(symbols, high.value).high <= bytes - size;
  });
}

/** A site with the same address as a load, and a block such that the address can be read whenever that runs. */
export function safestTwin(context: Context, arrays: Arrays, load: Site): { site: Site; block: BasicBlock } {
  const { extent, domains, symbols, invariants } = context;
  const own = load.instruction.block;
  if (domains.isAffinelyReached(own)) return { site: load, block: own };
  const group = arrays.groupOf(load);
  const isSameRow = (other: Site): boolean =>
    other.root === load.root ||
    (group.rowStride !== undefined && equal(arrays.tableEntry(other).offset, arrays.tableEntry(load).offset));
  const twins = group.sites.filter(
    (other) => other.type === load.type && equal(other.offset, load.offset) && isSameRow(other),
  );
  const first = twins.find(({ instruction }) => extent.dominates(instruction.block, own)) ?? load;
  let block = first.instruction.block;
  // The address itself must not depend on the condition.
  if (symbols.hasData(load.offset) || !invariants.has(load.root))
    return { site: first.root === load.root ? first : load, block: first.root === load.root ? block : own };
  while (!domains.isAffinelyReached(block)) block = extent.immediateDominator(block);
  const isAlike = ({ domain }: Site): boolean => unionKey(domain) === unionKey(domains.of(block));
  const isSafe =
    isAlike(first) &&
    (leadsTo(extent, block, new Set(twins.filter(isAlike).map(({ instruction }) => instruction.block))) ||
      isAlwaysReadable(context, first));
  return { site: first, block: isSafe ? block : first.instruction.block };
}
