export { BasicSet } from "./presburger/basic-set.ts";
export type { Floor } from "./presburger/floors.ts";
export type { Int } from "./presburger/int.ts";
export { IntegerSet } from "./presburger/integer-set.ts";
export { type AffinePiece, UnboundedError } from "./presburger/lexicographic.ts";
export { PiecewiseAffine } from "./presburger/piecewise-affine.ts";
export { type Optimum, Polyhedron, type Shadow } from "./presburger/polyhedron.ts";
export { QuasiAffine } from "./presburger/quasi-affine.ts";
export { Relation } from "./presburger/relation.ts";
export type { Point, Row } from "./presburger/row.ts";
export { Space, Tuple } from "./presburger/space.ts";
export { UnionAffine } from "./presburger/union-affine.ts";
export { type UnionPoint, UnionRelation, UnionSet } from "./presburger/unions.ts";
export { generateAst } from "./schedule/ast/generate.ts";
export type {
  AstCondition,
  AstExpr,
  AstMarkNode,
  AstNode,
  BlockNode,
  CallNode,
  Comparison,
  Connective,
  DivisionExpr,
  ExtremumExpr,
  ForNode,
  IfNode,
  LinearExpr,
  LinearTerm,
  NameExpr,
} from "./schedule/ast/nodes.ts";
export { printC } from "./schedule/ast/print-c.ts";
export { computeDependences, type Dependences, type ProgramAccesses } from "./schedule/dependences/dependences.ts";
export { computeFlow, type Flow, type FlowProblem } from "./schedule/dependences/flow.ts";
export { checkSchedule, type Violation } from "./schedule/dependences/legality.ts";
export type { ScheduleOptions } from "./schedule/scheduler/plan.ts";
export { computeSchedule, NoScheduleError, type ScheduleConstraints } from "./schedule/scheduler/schedule.ts";
export { descendantsOf, outerSchedule, replaceNode } from "./schedule/tree/navigate.ts";
export type {
  BandMember,
  BandNode,
  BranchNode,
  ContextNode,
  ExpansionNode,
  ExtensionNode,
  FilterNode,
  GuardNode,
  LeafNode,
  LoopType,
  MarkNode,
  ScheduleNode,
  ScheduleTree,
} from "./schedule/tree/nodes.ts";
export { parseScheduleTree } from "./schedule/tree/parse.ts";
export { printScheduleTree } from "./schedule/tree/print.ts";
export {
  distribute,
  fullTiles,
  fuse,
  interchange,
  isolate,
  skew,
  splitBand,
  stripMine,
  tile,
} from "./schedule/tree/transform.ts";
export { BudgetExceededError, withBudget } from "./support/budget.ts";
export { InputError, LocatedError, type SourceLocation } from "./support/located-error.ts";
