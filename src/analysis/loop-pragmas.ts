/** What a loop's `llvm.loop` metadata forbids and allows, after LLVM's "Code Transformation Metadata". */
import { MDNode, ValueMetadata } from "../ir/index.ts";
import { listed } from "../support/words.ts";
import type { Loop } from "./loops.ts";

export interface LoopPragmas {
  /** In words: one that forbids vectorising or distributing the loop, or that is not understood. */
  readonly veto: string | undefined;
  /** Its body must not be copied, by unrolling, unroll-and-jam or interleaving. */
  readonly staysRolled: boolean;
  /** It asks for vectors, which lets LLVM reorder its floating-point reductions. */
  readonly allowsReordering: boolean;
  /** It asks for an alignment of its code. */
  readonly isAligned: boolean;
  /** In our copy of a loop for a likely size of its tiles, groups, pixels or strides, that size. */
  readonly likelySize: number | undefined;
}

export const LIKELY_SIZE = "lw.likely_size";

const isUnderstood = listed(`
  mustprogress parallel_accesses isvectorized isdistributed estimated_trip_count align peeled.count unroll.*
  unroll_and_jam.* vectorize.* interleave.* distribute.* pipeline.* licm_versioning.* unswitch.* lw.*`);

/** By name, each with its number if it has one. */
function propertiesOf(loop: Loop): Map<string, number | undefined> {
  const properties = new Map<string, number | undefined>();
  for (const node of loop.latches().flatMap(({ terminator }) => terminator.getMetadata("llvm.loop")?.operands ?? [])) {
    const [name, argument] = node instanceof MDNode && node.tag === "" ? node.operands : [];
    const number = argument instanceof ValueMetadata && argument.value.kind === "int" ? argument.value : undefined;
    if (typeof name === "string") properties.set(name.replace(/^llvm\.loop\./, ""), number && Number(number.unsigned));
  }
  return properties;
}

export function pragmasOf(loop: Loop): LoopPragmas {
  const properties = propertiesOf(loop);
  // Newer LLVMs spell `enable` with `false` as `disable`.
  const isOff = (what: string): boolean => properties.has(`${what}.disable`) || properties.get(`${what}.enable`) === 0;
  const width = properties.get("vectorize.width") ?? 0;
  const unknown = [...properties.keys()].find((name) => !isUnderstood(name));
  const vetoes = [
    (isOff("vectorize") || width === 1) && "vectorize(disable)",
    isOff("distribute") && "distribute(disable)",
    unknown,
  ];
  return {
    veto: vetoes.find((veto) => typeof veto === "string"),
    staysRolled: ["unroll", "unroll_and_jam", "interleave"].some(
      (what) => isOff(what) || properties.get(`${what}.count`) === 1,
    ),
    allowsReordering: width > 1 || (properties.has("vectorize.enable") && !isOff("vectorize")),
    isAligned: properties.has("align"),
    likelySize: properties.get(LIKELY_SIZE),
  };
}

/** Whether the loop may be replaced by copies of its body, which would have none of its pragmas. */
export function mayUnroll(loop: Loop): boolean {
  const { veto, staysRolled, allowsReordering } = pragmasOf(loop);
  return veto === undefined && !staysRolled && !allowsReordering;
}
