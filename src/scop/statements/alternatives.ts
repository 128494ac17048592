/** Stores to one element in all the arms of a branch on data, which together are one store that always happens. */
import type { BasicBlock } from "../../ir/index.ts";
import { equal } from "../algebra/terms.ts";
import type { Arrays } from "../memory/arrays.ts";
import type { Context } from "../values/context.ts";
import { leadsTo } from "../values/invariants.ts";
import type { Effect } from "./effects.ts";

/** The blocks that can follow `start` in the same iteration of its loop. */
function blocksAfter({ extent }: Context, start: BasicBlock): Set<BasicBlock> {
  const reached = new Set(extent.onward(start));
  for (const block of reached) if (block !== extent.exit) for (const next of extent.onward(block)) reached.add(next);
  return reached;
}

/**
 * Those of `effects` that store where `effect` does, if exactly one of them runs whenever affine conditions allow
 * and nothing else touches the array before the last. The arms' values can then be selected, and stored by the last.
 */
export function alternativesOf(
  context: Context,
  arrays: Arrays,
  effect: Effect,
  effects: readonly Effect[],
): Effect[] | undefined {
  const { extent, domains, symbols } = context;
  const [site] = arrays.sitesOf(effect.instruction);
  if (effect.assigns !== undefined || effect.instruction.opcode !== "store" || domains.isAffinelyReached(effect.block))
    return undefined;
  if (symbols.hasData(site.offset) || !context.invariants.has(site.root)) return undefined;
  const { sites } = arrays.groupOf(site);
  const arms = effects.filter(({ instruction, assigns }) => {
    const [other] = arrays.sitesOf(instruction);
    return (
      assigns === undefined &&
      instruction.opcode === "store" &&
      sites.includes(other) &&
      other.type === site.type &&
      equal(other.offset, site.offset) &&
      !domains.isAffinelyReached(instruction.block)
    );
  });
  // Each arm has to get the same answer, since the others leave their stores to the last.
  const above = domains.affineDominator(effect.block);
  if (
    !arms.every(({ block }) => domains.affineDominator(block) === above) ||
    !leadsTo(extent, above, new Set(arms.map(({ block }) => block)))
  )
    return undefined;
  const end = arms[arms.length - 1].position;
  const isFollowed = ({ block, position }: Effect): boolean => {
    const after = blocksAfter(context, block);
    return sites.some(({ instruction }) => {
      const at = extent.position(instruction);
      return at > position && at <= end && (instruction.block === block || after.has(instruction.block));
    });
  };
  return arms.length > 1 && !arms.some(isFollowed) ? arms : undefined;
}
