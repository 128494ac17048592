/** Loop nests written as IR, for the tests that run with Node alone. */
import { parseModule, printModule, verifyModule } from "../../src/ir/index.ts";
import { PassManager } from "../../src/pass/index.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import type { LoopOptions } from "../../src/plan/options.ts";
import { type Outcome, remarkOf } from "../../src/report/outcome.ts";
import { rethrow } from "../nests/optimise-case.ts";

export const X86 = 'target triple = "x86_64-unknown-linux-gnu"';

/** `for (long counter = from; counter < to; counter++) body`. A counter's name may be used once in a function. */
export function loop(counter: string, from: string | number, to: string | number, ...body: string[]) {
  return `br label %${counter}.before
${counter}.before:
  br label %${counter}.head
${counter}.head:
  %${counter} = phi i64 [ ${from}, %${counter}.before ], [ %${counter}.next, %${counter}.latch ]
  %${counter}.runs = icmp slt i64 %${counter}, ${to}
  br i1 %${counter}.runs, label %${counter}.body, label %${counter}.after
${counter}.body:
  ${body.join("\n")}
  br label %${counter}.latch
${counter}.latch:
  %${counter}.next = add nsw i64 %${counter}, 1
  br label %${counter}.head
${counter}.after:`;
}

/** Defines `%name.at` as the address of an element in rows of `%ld`, and loads `%name` from it. */
export function element(name: string, array: string, row: string | number, column: string | number, type = "float") {
  return `%${name}.row = mul nsw i64 ${row}, %ld
  %${name}.index = add nsw i64 %${name}.row, ${column}
  %${name}.at = getelementptr inbounds ${type}, ptr ${array}, i64 %${name}.index
  %${name} = load ${type}, ptr %${name}.at`;
}

export function moduleOf(header: string, ...body: string[]) {
  return parseModule(`${header}
define void @nest(i64 %n, i64 %m, i64 %p, i64 %ld, ptr %a, ptr %b, ptr %c) {
entry:
  ${body.join("\n")}
  ret void
}`);
}

/** `c[i][j] += a[i][k] * b[k][j]` */
export const PRODUCT = loop(
  "i",
  0,
  "%n",
  loop(
    "j",
    0,
    "%m",
    loop(
      "k",
      0,
      "%p",
      element("x", "%a", "%i", "%k"),
      element("y", "%b", "%k", "%j"),
      element("old", "%c", "%i", "%j"),
      "%product = fmul float %x, %y",
      "%sum = fadd float %old, %product",
      "store float %sum, ptr %old.at",
    ),
  ),
);

/** `a[i][j] -= a[i + di][j + dj]`, for each offset in turn. */
export function recurrence(...offsets: [number, number][]) {
  const steps = offsets.flatMap(([di, dj], at) => [
    `%row${at} = add nsw i64 %i, ${di}`,
    `%column${at} = add nsw i64 %j, ${dj}`,
    element(`x${at}`, "%a", `%row${at}`, `%column${at}`),
    `%v${at + 1} = fsub float %v${at}, %x${at}`,
  ]);
  const body = [element("v0", "%a", "%i", "%j"), ...steps, `store float %v${offsets.length}, ptr %v0.at`];
  return loop("i", 1, "%n", loop("j", 1, "%m", ...body));
}

/** Optimises in place. */
export function optimise(module, options: LoopOptions = {}) {
  const remarks: string[] = [];
  const observe = (outcome: Outcome) => remarks.push(remarkOf(outcome).message);
  new PassManager()
    .add(optimiseLoops({ processUnprofitable: true, onInternalError: rethrow, ...options }, observe))
    .run(module);
  verifyModule(module);
  return { remarks, ir: printModule(module) };
}
