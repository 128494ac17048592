import { describe, expect, it } from "vitest";
import { IRBuilder, IRError, verifyFunction, verifyModule } from "../../src/index.ts";
import { describeWith } from "../helpers/oracles.ts";
import { errorIn, normalised, read } from "./helpers.ts";

const body = (lines) => `declare i32 @g(...)\ndefine i32 @f(i1 %c, ptr %p) personality ptr @g {\ne:\n${lines}\n}\n`;
const pad = "u: %l = landingpad i8 cleanup";

/** Each is well-formed text. The faulty line ends in a comment that is part of the expected message. */
const faults = [
  body("br i1 %c, label %a, label %b\na: %x = add i32 1, 1\nbr label %b\nb:\nret i32 %x ; %x does not dominate"),
  body("%x = add i32 %y, 1 ; %y does not dominate\n%y = add i32 1, 1\nret i32 %x"),
  body("%x = add i32 %x, 1 ; only a phi\nret i32 %x"),
  body(`%x = invoke i32 @g() to label %n unwind label %u\n${pad}\nbr label %n\nn:\nret i32 %x ; does not dominate`),
  body("br label %e ; entry block"),
  body("br i1 %c, label %a, label %a\na:\n%x = phi i32 [ 0, %e ] ; 1 entries for %e, and needs 2\nret i32 %x"),
  body("br i1 %c, label %a, label %a\na:\n%x = phi i32 [ 0, %e ], [ 1, %e ] ; different values\nret i32 %x"),
  body("br label %a\na:\n%x = phi i32 [ 0, %e ], [ 1, %a ] ; not a predecessor\nret i32 %x"),
  body("br label %a\na: %y = add i32 1, 1\n%x = phi i32 [ 0, %e ] ; must come first\nret i32 %x"),
  body("switch i8 0, label %a [ i8 1, label %a i8 1, label %a ] ; two cases\na: ret i32 0"),
  body(`br label %u ; only by unwinding\n${pad}\nret i32 0`),
  body("%x = load atomic i32, ptr %p release, align 4 ; ordering release\nret i32 %x"),
  body("%x = call i32 (...) @g(i32 nonnull 0) ; nonnull does not apply to i32\nret i32 %x"),
  body("%x = musttail call i32 @f(i1 %c, ptr %p) ; followed by ret\n%y = add i32 %x, 1\nret i32 %y"),
  body('%x = call i32 asm "", "=r,r"() ; ask for 1 arguments\nret i32 %x'),
  body("%x = call i32 @llvm.abs.i32(i32 1, i1 %c) ; must be a constant\nret i32 %x"),
  body("store i32 0, ptr %p, !range !{i32 0, i32 1} ; does not apply to store\nret i32 0"),
  `declare i32 @llvm.sqrt.i32(i32) ; cannot have type\n${body("%x = call i32 @llvm.sqrt.i32(i32 1)\nret i32 %x")}`,
  ...[
    "%x = load i32, ptr %p, !range !{i32 1, i32 1} ; malformed",
    "%x = load i32, ptr %p, !range !{i32 0, i32 5, i32 3, i32 9} ; malformed",
    "%x = load ptr, ptr %p, !align !{i64 3} ; malformed",
    "%x = fadd float 1.0, 1.0, !fpmath !{float -1.0} ; malformed",
    '%x = select i1 %c, i8 0, i8 1, !prof !{!"branch_weights", i32 1} ; 1 branch weights for 2',
    "call void @llvm.prefetch.p0(ptr %p, i32 0, i32 4, i32 1) ; from 0 to 3",
    "%x = call i32 @llvm.smul.fix.i32(i32 1, i32 1, i32 32) ; from 0 to 31",
    "%x = call i1 @llvm.scmp.i1.i32(i32 1, i32 1) ; at least 2 bits",
    "%x = call <2 x i32> @llvm.lround.v2i32.f32(float 1.0) ; as many lanes",
    "%x = call <4 x i8> @llvm.matrix.transpose.v4i8(<4 x i8> poison, i32 2, i32 3) ; rows and columns",
    '%x = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float 1.0, metadata !"x") ; how exceptions behave',
    'call void @llvm.assume(i1 %c) ["align"(ptr %p)] ; number of operands',
    'call void %p() ["funclet"(i32 1)] ; one catchpad',
    'call void asm "", "~{x},r"(i1 %c) ; clobbers must come last',
    "%x = alloca swifterror i32 ; must hold a pointer",
    "%x = add nsw nsw i32 1, 1 ; given twice",
    'call void %p() ["ptrauth"(i32 1, i32 2)] ; an i32 constant and an i64',
    'call void %p() ["deopt"(), "deopt"()] ; only once',
    'call void @llvm.assume(i1 %c) ["align"(i1 %c, i32 4)] ; wrong type',
    'call void asm "", "r{"(i1 %c) ; is malformed',
    '%x = call i32 asm "", "r,=r"(i1 %c) ; results must come first',
    "call void @llvm.lifetime.start.p0(ptr %p) ; takes an alloca",
    "call void @llvm.va_start.p0(ptr %p) ; variadic function",
    "call void @llvm.stackprotector(ptr %p, ptr %p) ; must be an alloca",
    "call void %p(ptr swifterror %p) ; swifterror slot",
    'call void %p(), !prof !{!"branch_weights", i32 1, i32 2} ; 2 branch weights for 1',
    "%x = load i32, ptr %p, !alias.scope !{!{i32 1, !{}}} ; malformed",
  ].map((line) => body(`${line}\nret i32 0`)),
  body(`invoke void @g() to label %n unwind label %u\nn: ret i32 0\n${pad}\nresume i32 0 ; have type i8, not i32`),
  body(`invoke void @llvm.trap() to label %n unwind label %u ; cannot be invoked\nn: ret i32 0\n${pad}\nret i32 0`),
  `${body("store i32 0, ptr %p, !tbaa !{!1, !1, i64 4} ; malformed\nret i32 0")}!0 = !{}\n!1 = !{!"int", !0, i64 0}`,
  'target datalayout = "i8:16" ; data layout',
  "@g = external hidden dllimport global i32 ; cannot be hidden",
  "@g = global i32 0, !associated !{ptr @g} ; another global",
  "declare void @f(i32 nofpclass(nan)) ; does not apply",
  "declare void @f() vscale_range(3, 4) ; powers of two",
  'declare void @f() "denormal-fp-math"="flush" ; cannot have this value',
  "declare void @f(i8 range(i8 1, 300)) ; fit its type",
  "declare void @f(ptr initializes((0, 8), (4, 12))) ; in order",
  "declare i32 @f(ptr returned) ; cannot be returned",
  "declare void @f(ptr inalloca(i32), i32) ; the last parameter",
  "declare i32 @f(ptr sret(i32)) ; must return void",
  "declare fastcc void @f(...) ; cannot be variadic",
  "define void @f() {\ne: ret void ; has no address\n}\n@g = global ptr blockaddress(@f, %e)",
  "@g = dllimport global i32 0 ; cannot be dllimport",
  "@g = external global { [2 x <vscale x 1 x i8>] } ; scalable",
  "@g = global i8 0\n@a = weak alias i8, ptr @g\n@b = alias i8, ptr @a ; may be replaced",
  "@i = ifunc void (), ptr @r ; must return a pointer\ndefine i32 @r() { ret i32 0 }",
  '!llvm.module.flags = !{!0}\n!0 = !{i32 3, !"a", !{!"b", i32 1}} ; another module flag',
  '!llvm.module.flags = !{!0}\n!0 = !{i32 7, !"a", !"x"} ; needs an integer',
  '!0 = !DILocation(column: 65536, scope: !0) ; "column" cannot',
  '!0 = !DIBasicType(tag: DW_ATE_signed) ; "tag" cannot',
  '!0 = !DIFile(filename: "a", directory: "", checksumkind: CSK_MD5) ; go together',
  "declare void @f() optnone ; needs noinline",
  "declare internal void @f() ; internal linkage",
  "@a = alias i8, ptr @b ; cycle\n@b = alias i8, ptr @a",
  "@g = common global i32 1 ; must start as zero",
  "!n = !{!0}\n!0 = !DILocation(line: 1) ; needs the field",
  '!0 = !DIFile(filename: 3, directory: "") ; "filename" cannot have this value',
];

describe("the verifier", () => {
  it.each(faults)("locates fault %#", (text) => {
    const { location, reason } = errorIn(text);
    expect(location.lineText).toContain(" ; ");
    expect(reason).toContain(location.lineText.split(" ; ")[1]);
  });

  it.each([2, 100])("follows dominance across %i diamonds", (count) => {
    const diamonds = Array.from(
      { length: count },
      (_, k) => `d${k}: br i1 %c, label %t${k}, label %d${k + 1}\nt${k}: %x${k} = add i32 %y, 1\nbr label %d${k + 1}`,
    );
    const returning = (value) =>
      body(`br label %a\na: %y = add i32 1, 1\nbr label %d0\n${diamonds.join("\n")}\nd${count}: ret i32 ${value}`);
    expect(errorIn(returning("%y"))).toBeNull();
    expect(errorIn(returning("%x0")).reason).toBe("%x0 does not dominate this use");
  });

  it("allows anything to be used in unreachable code", () => {
    expect(errorIn(body("ret i32 0\ndead: %x = add i32 %y, %x\n%y = add i32 %x, 1\nbr label %dead"))).toBeNull();
  });

  it("finds the damage that a pass can do", () => {
    const damaged = (damage) => () => {
      const module = read(`${body("%x = load i32, ptr %p\nret i32 %x")}define void @h(ptr %q) { ret void }`);
      const [, fn, other] = module.functions;
      damage(fn, fn.entry.first, other);
      verifyFunction(fn);
    };
    expect(damaged((_, load) => load.unlink())).toThrow(/the load in operand \d is in no function/);
    expect(damaged((_, load, other) => load.setOperand(0, other.args[0]))).toThrow("not in this function");
    expect(damaged((fn, load) => load.setOperand(0, fn.args[0]))).toThrow("load needs a pointer");
    expect(damaged((fn) => fn.addBlock("empty"))).toThrow("does not end in a terminator\n  in %empty of @f");
    expect(damaged((_, load) => new IRBuilder(load).unreachable())).toThrow(IRError);
  });

  it("notices a location from another function", () => {
    const module = read(`define void @f() !dbg !1 { ret void, !dbg !DILocation(scope: !1) }
      define void @g() !dbg !2 { ret void }
      !llvm.module.flags = !{!0}
      !0 = !{i32 2, !"Debug Info Version", i32 3}
      !1 = distinct !DISubprogram(name: "f")
      !2 = distinct !DISubprogram(name: "g")`);
    const [f, g] = module.functions;
    g.entry.first.debugLoc = f.entry.first.debugLoc;
    expect(() => verifyModule(module)).toThrow("another function's subprogram");
  });
});

describeWith(["opt-22"], "the same faults", () => {
  it("are faults to opt", () => {
    for (const text of faults) expect(() => normalised(text), text).toThrow();
  });
});
