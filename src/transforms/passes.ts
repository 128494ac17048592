import type { AnyPass } from "../pass/index.ts";
import { adcePass } from "./adce.ts";
import { dcePass } from "./dce.ts";
import { earlyCSEPass } from "./early-cse.ts";
import { globalDCEPass } from "./globaldce.ts";
import { indVarsPass } from "./indvars.ts";
import { inlinePass } from "./inline.ts";
import { instSimplifyPass } from "./instsimplify.ts";
import { lcssaPass } from "./lcssa.ts";
import { licmPass } from "./licm.ts";
import { loopRotatePass } from "./loop-rotate.ts";
import { loopSimplifyPass } from "./loop-simplify.ts";
import { mem2regPass } from "./mem2reg.ts";
import { sccpPass } from "./sccp.ts";
import { simplifyCFGPass } from "./simplifycfg.ts";
import { sroaPass } from "./sroa.ts";

export const scalarPasses: readonly AnyPass[] = [
  mem2regPass,
  sroaPass,
  instSimplifyPass,
  earlyCSEPass,
  sccpPass,
  simplifyCFGPass,
  dcePass,
  adcePass,
  inlinePass,
  globalDCEPass,
  loopSimplifyPass,
  lcssaPass,
  loopRotatePass,
  licmPass,
  indVarsPass,
];

export { withParameters } from "./parameters.ts";
