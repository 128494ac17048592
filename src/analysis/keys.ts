/** The analyses as the pass manager knows them. */
import type { Module } from "../ir/index.ts";
import { type Analysis, type AnalysisGroup, functionUnit, moduleUnit } from "../pass/index.ts";
import type { AliasAnalysis } from "./alias/alias-analysis.ts";
import { BasicAliasAnalysis } from "./alias/basic.ts";
import { printAliases } from "./alias/print.ts";
import { CallGraph } from "./call-graph.ts";
import { DominanceFrontier, DominatorTree, PostDominatorTree } from "./dominators.ts";
import { LoopInfo } from "./loops.ts";
import { printCallGraph, printDominators, printFrontiers, printLoops, printPostDominators } from "./print.ts";
import { printRegions } from "./regions/print.ts";
import { RegionInfo } from "./regions/region-info.ts";
import { printScalarEvolution } from "./scev/print.ts";
import { ScalarEvolution } from "./scev/scalar-evolution.ts";

export const dominatorsAnalysis: Analysis<DominatorTree> = {
  name: "domtree",
  description: "Dominator tree",
  unit: functionUnit,
  cfgOnly: true,
  run: (fn) => new DominatorTree(fn),
  print: printDominators,
  equals: (preserved, fresh) => preserved.equals(fresh),
};

export const postDominatorsAnalysis: Analysis<PostDominatorTree> = {
  name: "postdomtree",
  description: "Post-dominator tree",
  unit: functionUnit,
  cfgOnly: true,
  run: (fn) => new PostDominatorTree(fn),
  print: printPostDominators,
  equals: (preserved, fresh) => preserved.equals(fresh),
};

export const frontiersAnalysis: Analysis<DominanceFrontier> = {
  name: "domfrontier",
  description: "Dominance frontiers",
  unit: functionUnit,
  cfgOnly: true,
  requires: [dominatorsAnalysis],
  run: (_, context) => new DominanceFrontier(context.get(dominatorsAnalysis)),
  print: (frontiers, fn) => printFrontiers(frontiers, new DominatorTree(fn)),
  equals: (preserved, fresh) => preserved.equals(fresh),
};

export const loopsAnalysis: Analysis<LoopInfo> = {
  name: "loops",
  description: "Natural loops",
  unit: functionUnit,
  cfgOnly: true,
  requiresTransitive: [dominatorsAnalysis],
  run: (_, context) => new LoopInfo(context.get(dominatorsAnalysis)),
  print: printLoops,
  equals: (preserved, fresh) => preserved.equals(fresh),
};

export const regionsAnalysis: Analysis<RegionInfo> = {
  name: "regions",
  description: "Single-entry single-exit regions",
  unit: functionUnit,
  cfgOnly: true,
  requires: [postDominatorsAnalysis, frontiersAnalysis],
  requiresTransitive: [dominatorsAnalysis],
  run(_, context): RegionInfo {
    const dominators = context.get(dominatorsAnalysis);
    const info = new RegionInfo(dominators, context.get(postDominatorsAnalysis), context.get(frontiersAnalysis));
    if (context.wantsCounts) {
      const { regions, simpleRegions } = info.statistics();
      context.count("regions", regions);
      context.count("simple regions", simpleRegions);
    }
    return info;
  },
  print: (info) => printRegions(info),
  equals: (preserved, fresh) => preserved.equals(fresh),
};

export const scalarEvolutionAnalysis: Analysis<ScalarEvolution> = {
  name: "scalar-evolution",
  description: "Closed forms of integers and pointers, and trip counts",
  unit: functionUnit,
  requiresTransitive: [loopsAnalysis],
  run: (_, context) => new ScalarEvolution(context.get(loopsAnalysis)),
  print: printScalarEvolution,
};

export const aliasAnalysis: AnalysisGroup<AliasAnalysis> = {
  name: "aa",
  description: "Whether two accesses may touch the same memory",
  defaultImplementation: () => basicAliasAnalysis,
};

export const basicAliasAnalysis: Analysis<AliasAnalysis> = {
  name: "basic-aa",
  description: "Aliasing from distinct objects, noalias, escapes, offsets and types",
  unit: functionUnit,
  implements: aliasAnalysis,
  run: (fn) => new BasicAliasAnalysis(fn),
  print: printAliases,
};

export const callGraphAnalysis: Analysis<CallGraph, Module> = {
  name: "callgraph",
  description: "Which function calls which",
  unit: moduleUnit,
  run: (module) => new CallGraph(module),
  print: printCallGraph,
};
