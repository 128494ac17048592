/** The parameters of LLVM's passes, as in `licm<no-allowspeculation>`, so that its pipelines can be pasted. */
import type { AnyPass, PassFactory } from "../pass/index.ts";
import { InputError } from "../support/located-error.ts";
import { didYouMean } from "../support/suggest.ts";
import { earlyCSEPass } from "./early-cse.ts";
import { globalDCEPass } from "./globaldce.ts";
import { inlinePass, mandatoryInlinePass } from "./inline.ts";
import { licmPass, unspeculatingLICMPass } from "./licm.ts";
import { loopRotatePass, uncopyingLoopRotatePass } from "./loop-rotate.ts";
import { simplifyCFGPass, unspeculatingSimplifyCFGPass } from "./simplifycfg.ts";
import { sroaPass } from "./sroa.ts";

interface Parameters {
  /** Each may also be written with `no-` in front. One that ends in `=` takes a number. */
  readonly names: readonly string[];
  /** The pass that one of them selects. The others are ignored. */
  readonly variant?: AnyPass;
}

const PARAMETERS = new Map<AnyPass, Parameters>([
  [sroaPass, { names: ["modify-cfg", "preserve-cfg"] }],
  [earlyCSEPass, { names: ["memssa"] }],
  [globalDCEPass, { names: ["vfe-linkage-unit-visibility"] }],
  [inlinePass, { names: ["only-mandatory"], variant: mandatoryInlinePass }],
  [licmPass, { names: ["allowspeculation"], variant: unspeculatingLICMPass }],
  [loopRotatePass, { names: ["header-duplication", "prepare-for-lto"], variant: uncopyingLoopRotatePass }],
  [
    simplifyCFGPass,
    {
      names: [
        "bonus-inst-threshold=",
        "forward-switch-cond",
        "hoist-common-insts",
        "hoist-loads-stores-with-cond-faulting",
        "keep-loops",
        "simplify-cond-branch",
        "sink-common-insts",
        "speculate-blocks",
        "speculate-unpredictables",
        "switch-range-to-icmp",
        "switch-to-arithmetic",
        "switch-to-lookup",
      ],
      variant: unspeculatingSimplifyCFGPass,
    },
  ],
]);

const stemOf = (parameter: string): string => parameter.replace(/^no-|(?<==)\d+$/g, "");

/** `pass` as a registry is to hold it. */
export function withParameters(pass: AnyPass): AnyPass | PassFactory {
  const { names, variant } = PARAMETERS.get(pass) ?? {};
  if (names === undefined) return pass;
  const create = (parameters: readonly string[]): AnyPass[] => {
    const unknown = parameters.find((parameter) => !names.includes(stemOf(parameter)));
    if (unknown !== undefined) {
      const advice = didYouMean(unknown, names) || `; it has ${names.join(", ")}`;
      throw new InputError(`the pass '${pass.name}' has no parameter '${unknown}'${advice}`);
    }
    // The last word on a matter counts.
    const latest = new Map(parameters.map((parameter) => [stemOf(parameter), `${pass.name}<${parameter}>`]));
    return [variant !== undefined && [...latest.values()].includes(variant.name) ? variant : pass];
  };
  return { ...pass, create };
}
