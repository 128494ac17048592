import { expect, it } from "vitest";
import { BasicAliasAnalysis, CallGraph, hasSideEffects, locationOf, ModRef } from "../../src/analysis/index.ts";
import { analyseText } from "./helpers.ts";

const { fn, named } = analyseText(`
@g = global [4 x i32] zeroinitializer
@table = constant i32 7
declare i32 @opaque(ptr)
declare i32 @reads(ptr nocapture readonly)
declare i32 @fills(ptr nocapture) argmemonly nounwind willreturn
declare i32 @pure() memory(none) nounwind willreturn
declare noalias ptr @malloc(i64)
define void @f(ptr %p, ptr %q, ptr noalias %restrict, i64 %i, i64 %j, i1 %c) {
  %private = alloca i64
  %escaped = alloca i64
  %heap = call ptr @malloc(i64 8)
  %loaded = load ptr, ptr %q
  %either = select i1 %c, ptr %private, ptr %escaped
  %global = getelementptr i32, ptr @g, i64 %i
  %constant = getelementptr i8, ptr @table, i64 0
  %p2 = getelementptr i8, ptr %p, i64 2
  %p4 = getelementptr i32, ptr %p, i64 1
  %p4again = getelementptr i8, ptr %p2, i64 2
  %pi = getelementptr i32, ptr %p, i64 %i
  %real = getelementptr [2 x float], ptr %p, i64 %i, i64 0
  %imaginary = getelementptr [2 x float], ptr %p, i64 %j, i64 1
  %opaque = call i32 @opaque(ptr %escaped)
  %reads = call i32 @reads(ptr %private)
  %fills = call i32 @fills(ptr %restrict)
  %pure = call i32 @pure()
  %acquire = load atomic i32, ptr @g acquire, align 4
  %int = load i32, ptr %p, !tbaa !10
  %float = load float, ptr %q, !tbaa !11
  %punned = load float, ptr %p, !tbaa !11
  %char = load i8, ptr %q, !tbaa !12
  %first = load i32, ptr %q, !tbaa !13
  %second = load i32, ptr %loaded, !tbaa !14
  %nested = load i32, ptr %p, !tbaa !15
  %foreign = load float, ptr %q, !tbaa !16
  ret void
}
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = !{!"box", !3, i64 0, !4, i64 4}
!6 = !{!"real", !{!"another language"}, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!1, !1, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!15 = !{!5, !2, i64 8}
!16 = !{!6, !6, i64 0}
`);
const aa = new BasicAliasAnalysis(fn);
const at = (name, size = 4) => ({ pointer: named[name], size });

it.each([
  ["p", "q", "may"],
  ["p", "global", "may"],
  ["p", "restrict", "no"],
  ["p", "escaped", "no"],
  ["heap", "global", "no"],
  ["loaded", "private", "no"],
  ["loaded", "restrict", "no"],
  ["loaded", "escaped", "may"],
  ["either", "p", "no"],
  ["either", "private", "may"],
  ["p", "p4", "no"],
  ["p", "p2", "partial"],
  ["p4", "p4again", "must"],
  ["pi", "p4", "may"],
  ["real", "imaginary", "no"],
])("%s and %s: %s", (a, b, verdict) => {
  expect([aa.alias(at(a), at(b)), aa.alias(at(b), at(a))]).toEqual([verdict, verdict]);
});

it("lets a location of unknown size reach before its pointer", () => {
  expect(aa.alias(at("p4", null), at("p"))).toBe("may");
});

it.each([
  ["int", "float", "no"],
  ["int", "punned", "must"],
  ["int", "char", "may"],
  ["int", "first", "may"],
  ["first", "second", "no"],
  ["nested", "second", "may"],
  ["nested", "first", "no"],
  ["int", "foreign", "may"],
])("by type, %s and %s: %s", (a, b, verdict) => {
  expect(aa.alias(locationOf(named[a]), locationOf(named[b]))).toBe(verdict);
});

it.each([
  ["opaque", "p", "readwrite"],
  ["opaque", "escaped", "readwrite"],
  ["opaque", "private", "none"],
  ["opaque", "constant", "read"],
  ["reads", "private", "read"],
  ["fills", "restrict", "readwrite"],
  ["fills", "p", "none"],
  ["pure", "p", "none"],
  ["acquire", "escaped", "readwrite"],
  ["acquire", "private", "none"],
  ["int", "p4", "none"],
])("%s does to %s: %s", (instruction, pointer, effect) => {
  expect(aa.modRef(named[instruction], at(pointer))).toBe(ModRef[effect]);
});

it("knows which instructions must stay", () => {
  const staying = ["pure", "int", "reads", "fills", "acquire"].filter((name) => hasSideEffects(named[name]));
  expect(staying).toEqual(["reads", "fills", "acquire"]);
});

it("orders the call graph from callees to callers", () => {
  const { fn: main } = analyseText(`
    define internal void @even() { call void @odd()\n ret void }
    define internal void @odd() { call void @even()\n call void @leaf(ptr @taken)\n ret void }
    define internal void @leaf(ptr %f) { call void %f()\n ret void }
    define internal void @taken() { ret void }
    define void @main() { call void @even()\n ret void }`);
  const graph = new CallGraph(main.module);
  const names = (functions) => functions.map(({ name }) => name).join(" ");
  expect(graph.bottomUp().map(names)).toEqual(["leaf", "even odd", "taken", "main"]);
  expect(names(graph.functions.filter((candidate) => graph.hasUnknownCallers(candidate)))).toBe("taken main");
  expect(names(graph.functions.filter((candidate) => graph.callsUnknown(candidate)))).toBe("leaf");
  expect(names(graph.callers(main.module.getFunction("even")))).toBe("odd main");
});
