import { describe, expect, it } from "vitest";
import { constInt, i32, mdTuple, printInstruction, printModule } from "../../src/index.ts";
import { errorIn, everything, read, reprint } from "./helpers.ts";

/** A comment at its end keeps a line from becoming a pattern. */
const byGrammar = (text) => text.replaceAll("\n", " ;\n");
const PRELUDE = `%T = type { i32, i8 }
%0 = type { i64 }
@g = global i32 0
declare void @h(ptr, ptr)
declare void @k(ptr, ptr) speculatable
@far = addrspace(1) global i32 0
`;
const inFunction = (body) =>
  `${PRELUDE}define void @f(i32 %a, i32 %b, i8 %c, ptr %p, ptr %q, ptr %T) {\ne:\n${body}\nret void\n}\n!0 = !{}\n!1 = !{!0}\n`;
const repeats = (module) =>
  module.functions
    .flatMap((fn) => fn.instructions)
    .filter(({ pattern }, index, all) => pattern !== null && all.findIndex((inst) => inst.pattern === pattern) < index);

describe("lines that repeat", () => {
  it.each([
    ["operands", "%x = add nsw i32 %a, %b\n%y = add nsw i32 %b, %x", 1],
    ["one value in two holes", "%x = sub i32 %a, %a\n%y = sub i32 %a, %b", 1],
    ["CRLF", "%x = sub i32 %a, 1\r\n%y = sub i32 %b, 1\r", 1],
    ["a local callee", "call void %p(ptr %q)\ncall void %q(ptr %p)", 1],
    ["a named type", "%x = getelementptr %T, ptr %p, i32 0, i32 1\n%y = getelementptr %T, ptr %q, i32 0, i32 1", 1],
    ["attachments", "store i32 %a, ptr %p, !x !0\nstore i32 %b, ptr %p, !x !0\nstore i32 %b, ptr %p, !x !1", 2],
    ["two attachments", "fence acquire, !x !0, !y !0\nfence acquire, !x !0, !y !1\nfence acquire, !x !0, !y !1", 1],
    ["one node under two names", "fence acquire, !x !0\nfence acquire, !y !0\nfence acquire, !x !0", 1],
    ["a node in place", "fence acquire, !x !{!0}\nfence acquire, !x !{!1}", 0],
    ["globals", "call void @h(ptr @g, ptr %p)\ncall void @k(ptr @h, ptr %q)\ncall void @k(ptr @k, ptr @k)", 1],
    [
      "a quoted global",
      'call void @"h"(ptr @g, ptr %p)\ncall void @"h"(ptr @h, ptr %p)\ncall void @"k"(ptr @h, ptr %p)',
      1,
    ],
    ["a global in a string", 'call void asm "@g", "r"(ptr @"g")\ncall void asm "@h", "r"(ptr @"g")', 0],
    ["returns", "ret void\nx:\nret void\ny:", 2],
    ["locations", "store i32 %a, ptr %p, !dbg !0, !x !1\nstore i32 %b, ptr %p, !dbg !1, !x !1", 1],
    ["later values", "br label %u\nv:\n%x = mul i32 %z, 2\nbr label %w\nu:\n%z = mul i32 %a, 2\nbr label %v\nw:", 3],
    ["a line that goes on", "%x = load i32, ptr %p\n%y = load i32, ptr %q\n, align 2", 0],
    ["a line that went on", "%x = load i32, ptr %p\n, align 2\n%y = load i32, ptr %q", 0],
    ["a numbered type", "%0 = alloca i8\n%x = load %0, ptr %T\n%y = load %0, ptr %T", 0],
    ["a quoted local", 'call void @h(ptr %"p", ptr %q)\ncall void @h(ptr %"p", ptr %p)', 0],
    ["a sigil in a string", 'call void asm "%p", "r"(ptr %"p")\ncall void asm "%q", "r"(ptr %"p")', 0],
    ["two locations", "fence acquire, !dbg !0, !dbg  !0\nfence acquire, !dbg !1, !dbg  !0", 0],
    ["an expression", "store i64 ptrtoint (ptr @g to i64), ptr %p\nstore i64 ptrtoint (ptr @g to i64), ptr %q", 0],
  ])("read as the grammar reads them: %s", (_, body, count) => {
    const text = inFunction(body);
    expect(repeats(read(text))).toHaveLength(count);
    expect(repeats(read(byGrammar(text)))).toHaveLength(0);
    expect(reprint(text)).toBe(reprint(byGrammar(text)));
  });

  it("cover rare constructs", () => {
    const bodies = everything.match(/^define .*?^}$/gms).join("\n");
    const twice = `${everything}\n${bodies.replace(/^(define .*?@"?)/gm, "$1again.")}\n`;
    const options = { llvmVersion: 22 };
    expect(repeats(read(twice, options)).length).toBeGreaterThan(10);
    expect(reprint(twice)).toBe(reprint(twice.replace(/^ .*$/gm, "$& ;")));
  });

  it.each([
    "%x = add i32 %a, 1\n%y = add i32 %c, 1",
    "%x = add i32 %a, 1\n%y = add i32 %missing, 1",
    "%x = add i32 %a, 1\n%x = add i32 %b, 1",
    "fence acquire, !dbg !0\nfence acquire, !dbg !7",
    "fence acquire, !x !0\nfence acquire, !x !7",
    "%x = load ptr, ptr %p, !nonnull !0\n%y = load ptr, ptr %p, !nonnull !1",
    "store i32 1, ptr @g\nstore i32 1, ptr @missing",
    "store i32 1, ptr @g\nstore i32 1, ptr @far",
    "call void @k(ptr %p, ptr %q) speculatable\ncall void @h(ptr %p, ptr %q) speculatable",
  ])("give the grammar's errors: %j", (body) => {
    const { reason, location } = errorIn(byGrammar(inFunction(body)));
    expect(errorIn(inFunction(body))).toMatchObject({ reason, location: { line: 10, column: location.column } });
  });

  it("ask each function what it returns", () => {
    const text = "define i32 @f() {\n  ret i32 0\n}\ndefine i8 @g() {\n  ret i32 0\n}\n; the end of the file\n";
    expect(errorIn(text)).toMatchObject({ reason: "the function returns i8, not i32", location: { line: 5 } });
  });

  it("print what they have been changed to", () => {
    const edits = [
      (store) => store.setOperand(0, constInt(i32, 5)),
      (store) => store.setOperand(0, store.fn.args[2]),
      (store) => store.setOperand(1, store.fn.args[3]),
      (store) => store.setFlag("volatile"),
      (store) => store.setMetadata("x", mdTuple([])),
      (store) => Object.assign(store, { align: 2 }),
      (store) => Object.assign(store, { ordering: "release" }),
      () => {},
      (store) => store.setOperand(0, constInt(i32, 6)),
    ];
    const module = read(inFunction("store i32 %a, ptr @g, align 4\n".repeat(edits.length + 1)));
    printModule(module);
    const stores = repeats(module);
    for (const [index, edit] of edits.entries()) edit(stores[index]);
    module.getGlobal("g").name = "renamed";
    expect(printModule(module)).toContain(stores.map((store) => `  ${printInstruction(store)}\n`).join(""));
  });
});
