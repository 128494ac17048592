import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import {
  constFloatFromBits,
  Flag,
  f16,
  f32,
  f64,
  parseModule,
  printFunction,
  printModule,
  valueName,
  writeModule,
} from "../../src/index.ts";
import { materialiseAddressTakers, plainlyJumpsOnlyForwards } from "../../src/ir/text/unparsed.ts";
import { errorIn, everything, read, reprint } from "./helpers.ts";

const inFunction = (body) => `define i32 @f(i32 %a, ptr %p) {\n${body}\n}\n`;

describe("reading and printing", () => {
  it("prints what it has printed unchanged", () => {
    const printed = reprint(everything);
    expect(printed).toContain('source_filename = "caf\\C3\\A9 \\FF.c"');
    expect(reprint(printed)).toBe(printed);
  });

  it("holds attributes and metadata as data", () => {
    const module = read(everything);
    const fn = module.getFunction("ranged");
    expect(fn.attributes.get("memory").args).toEqual([
      { label: null, terms: ["read"] },
      { label: "argmem", terms: ["readwrite"] },
    ]);
    expect(fn.attributes.string("key")).toBe('a"b');
    expect(fn.args[0].attributes.integer("align")).toBe(8);
    expect(fn.args[0].attributes.type("byval").fields).toHaveLength(2);
    const [cycle, generic] = module.namedMetadata.get("odd name");
    expect(cycle.operands[0]).toBe(cycle);
    expect(cycle.operands[4].value).toBe(module.getGlobal("later"));
    expect(generic.field("tag").words).toEqual(["DW_TAG_entry_point"]);
  });

  it("gives the same for CRLF, a byte-order mark and bytes", () => {
    expect(reprint(Buffer.from(`\ufeff${everything.replaceAll("\n", "\r\n")}`))).toBe(reprint(everything));
  });

  it("keeps the bits of every float", () => {
    const floats = fc
      .constantFrom(f16, f32, f64)
      .chain((type) => fc.tuple(fc.constant(type), fc.bigInt(0n, 2n ** BigInt(type.bits) - 1n)));
    const survives = ([type, bits]) =>
      read(`@g = global ${type} ${valueName(constFloatFromBits(type, bits))}`).globals[0].initializer.bits === bits;
    fc.assert(fc.property(floats, survives), { seed: 1, numRuns: 1000 });
  });

  it("keeps integers exact at any width", () => {
    const survives = (value) => read(`@g = global i200 ${value}`).globals[0].initializer.value === value;
    fc.assert(
      fc.property(
        fc.integer({ min: 1, max: 199 }).chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits) - 1n)),
        survives,
      ),
      { seed: 2, numRuns: 500 },
    );
  });

  it("reads typed pointers as ptr", () => {
    expect(
      reprint(
        "@g = global i32 0\n@h = global i8* bitcast (i32* @g to i8*)\ndeclare void @f(void (i8**) addrspace(2)*)",
      ),
    ).toMatch(/@h = global ptr @g\n\ndeclare void @f\(ptr addrspace\(2\)\)/);
  });

  it("declares the intrinsics that are called without a declaration", () => {
    const body = "%x = call i32 @llvm.smax(i32 %a, i32 1)\n%y = call i8 @llvm.smax(i8 1, i8 2)\nret i32 %x";
    expect(read(inFunction(body)).functions.map((fn) => fn.intrinsic)).toEqual([null, "smax", "smax"]);
  });

  it("keeps what a newer LLVM adds, and calls it a mistake in a known one", () => {
    const text = (
      version,
    ) => `declare void @f(ptr shiny(3)) #0\nattributes #0 = { novel }\n!llvm.ident = !{!0}\n!n = !{!1}
      !0 = !{!"clang version ${version}.0.0"}\n!1 = !DINovelty(depth: 3, kind: DW_NEW_thing)`;
    expect(reprint(text(30))).toMatch(
      /ptr shiny\(3\)[\s\S]*\{ novel \}[\s\S]*!DINovelty\(depth: 3, kind: DW_NEW_thing\)/,
    );
    expect(errorIn(text(22))).not.toBeNull();
  });

  it("makes names unique", () => {
    const [fn] = read(inFunction("%x = add i32 %a, 1\n%y = add i32 %x, 1\n%z = add i32 %y, 1\nret i32 %z")).functions;
    const [x, y, z] = fn.instructions;
    x.name = "a";
    y.name = "a.1";
    z.name = "7";
    expect(printFunction(fn)).toContain('%a.1 = add i32 %a, 1\n  %a.1.1 = add i32 %a.1, 1\n  %"7" = add i32 %a.1.1, 1');
  });

  it("streams in pieces", () => {
    const module = read(Array.from({ length: 9000 }, (_, index) => `@g${index} = global i32 0`).join("\n"));
    const chunks = [];
    writeModule(module, (chunk) => chunks.push(chunk));
    expect(chunks.length).toBeGreaterThan(2);
    expect(chunks.join("")).toBe(printModule(module));
  });
});

describe("dialects", () => {
  it.each([
    ["", 22],
    ["declare void @f(i8*)", 15],
    ["declare void @f(ptr nocapture) memory(none)", 20],
    ["declare void @llvm.lifetime.end.p0(i64, ptr)", 21],
    ['!llvm.ident = !{!0}\n!0 = !{!"Debian clang version 17.0.6"}', 17],
  ])("takes %j for LLVM %i", (text, version) => expect(read(text).llvmVersion).toBe(version));

  it("leaves out a flag that the version cannot read, but none that was read", () => {
    const text = inFunction("%x = or i32 %a, 1\nret i32 %x");
    for (const [llvmVersion, spelling] of [
      [17, "or i32"],
      [18, "or disjoint i32"],
    ]) {
      const module = read(text, { llvmVersion });
      module.functions[0].entry.first.flags |= Flag.disjoint;
      expect(printModule(module)).toContain(spelling);
    }
    expect(reprint(`declare void @g(i8*)\n${text.replace("or", "or disjoint")}`)).toContain("or disjoint");
  });
});

describe("lazy bodies", () => {
  it("are parsed one at a time, in any order", () => {
    const module = parseModule(everything, { lazy: true });
    const definitions = module.functions.filter((fn) => !fn.isDeclaration);
    expect(module.getFunction("landing").blockCount).toBe(3);
    expect(definitions.filter((fn) => fn.isMaterialised).map((fn) => fn.name)).toEqual(["landing"]);
    for (const fn of definitions.reverse()) fn.materialise();
    expect(printModule(module)).toBe(reprint(everything));
  });

  it.each([
    ['br label %a\na:\nbr i1 %c, label %"b c", label %1\n"b c":\nbr label %1\n1:\nret void', true],
    ["br label %a\na:\nbr label %a", false],
    ['br label %a\na:\nbr label %"a"', false],
    ["br label %a\na:\nbr label ; again\n%a", false],
    ["br label %a\na:\nbr label %b\nb:\nswitch i1 %c, label %d [ i1 0, label %a ]\nd:\nret void", false],
  ])("are plainly without a cycle only if they are: %j", (body, expected) => {
    const [fn] = parseModule(`define void @f(i1 %c) {\n${body}\n}\ndefine void @g() {\nx: br label %x\n}`, {
      lazy: true,
    }).functions;
    expect([plainlyJumpsOnlyForwards(fn), fn.isMaterialised]).toEqual([expected, false]);
    fn.materialise();
  });

  it("are read for the addresses of functions only if they take one", () => {
    const bodies = ["call void @f0()", "store ptr null, ptr @g", 'store ptr @"f0", ptr @g', "icmp eq ptr null, @f1"];
    const text = bodies.map((body, at) => `define void @f${at}() {\n${body}\nret void\n}`).join("\n");
    const module = parseModule(`@g = global ptr null\n${text}`, { lazy: true });
    materialiseAddressTakers(module);
    expect(module.functions.map((fn) => fn.isMaterialised)).toEqual([false, false, true, true]);
  });

  it("are read before the uses of a global are replaced", () => {
    const module = parseModule("@a = global i8 0\n@b = global i8 0\ndefine ptr @f() { ret ptr @a }", { lazy: true });
    module.getGlobal("a").replaceAllUsesWith(module.getGlobal("b"));
    expect(printModule(module)).toContain("ret ptr @b");
  });

  it("are not searched for again as each global is erased", () => {
    const module = parseModule(everything.concat("@a.1 = global i8 0\n@a.2 = global i8 0"), { lazy: true });
    module.getGlobal("a.1").erase();
    const searches = vi.spyOn(module, "globalValues", "get");
    module.getGlobal("a.2").erase();
    expect(searches).not.toHaveBeenCalled();
  });

  it("report an error when they are reached, every time, and spare the others", () => {
    const module = parseModule(
      `${inFunction("%x = add i32 %a, 1\nret i32 %nope")}define i32 @g(i32 %x) { ret i32 %x }`,
      { lazy: true },
    );
    for (let attempt = 0; attempt < 2; attempt++)
      expect(() => module.functions[0].blocks).toThrow("3:9: error: %nope is not defined");
    expect(module.functions[1].entry.size).toBe(1);
  });
});

describe("errors", () => {
  it("quote the line with a caret, counting characters", () => {
    expect(errorIn('\r\n@"é" = global i32 1.5\r\n').message).toBe(
      'in.ll:2:19: error: this floating-point constant is not exactly a value of type i32\n@"é" = global i32 1.5\n                  ^',
    );
  });

  it.each([
    [inFunction("%x = add i64 %a, 1"), "2:14: error: %a has type i32, not i64"],
    [inFunction("%x = fadd i32 %a, %a"), "2:1: error: fadd needs floating-point operands"],
    [inFunction("%x = add i32 %a, 1"), "3:1: error: expected an instruction"],
    [inFunction("%a = add i32 1, 1"), "2:1: error: %a is already defined"],
    [inFunction("br label %nowhere"), "2:10: error: %nowhere is not defined"],
    [inFunction("call void @g()"), "2:11: error: @g is not defined"],
    [`${inFunction('ret i32 "0')}@s = global [1 x i8] c"x"`, "2:9: error: expected a value"],
    ["define void @f() {\nret void\ndefine void @g() {\nret void\n}", "3:1: error: expected an instruction"],
    ["@g = global float 0x3FB999999999999A", "1:19: error: this floating-point constant is not exactly"],
    ["@g = global ptr @h", "1:17: error: @h is not defined"],
    ["%T = type { [2 x %T] }", "1:1: error: the type %T contains itself"],
    ["!n = !{!7}", "1:8: error: !7 is not defined"],
    ['target datalayout = "e-i64:63"', '1:21: error: malformed data layout specification "i64:63"'],
    ["int main() {}", "1:1: error: expected LLVM IR"],
    [Buffer.from("BC\xc0\xde5\x14", "latin1"), "1:1: error: this is LLVM bitcode; turn it into text with llvm-dis"],
    [Buffer.from("\ufeff@g", "utf16le"), "1:1: error: this file is in UTF-16"],
  ])("case %#", (text, message) => expect(errorIn(text)?.message).toContain(`in.ll:${message}`));
});

describe("limits", () => {
  const many = 20_000;
  const lines = (line) => Array.from({ length: many }, (_, index) => line(index)).join("\n");

  it.each([
    ["arrays", `@g = external global ${"[1 x ".repeat(many)}`],
    ["structs", `@g = external global ${"{".repeat(many)}`],
    ["function types", `declare void @f(${"void (".repeat(many)}`],
    ["target types", `@g = external global ${'target("t", '.repeat(many)}`],
    ["casts", `@g = global ${"i8 bitcast (".repeat(many)}`],
    ["sums", `@g = global ${"i8 add (".repeat(many)}`],
    ["tuples", `!0 = ${"!{".repeat(many)}`],
    ["nodes", `!0 = ${"!DILocation(scope: ".repeat(many)}`],
    ["attributes", `declare void @f() memory${"(".repeat(many)}`],
    ["named structs", `${lines((index) => `%t${index} = type { %t${index + 1} }`)}\n%t${many} = type {}`],
  ])("refuses absurdly nested %s", (_, text) => expect(errorIn(text).reason).toBe("nested more than 256 deep"));

  it.each([
    ["@g = global i99999999 0", "1 to 8388608 bits"],
    ["@g = global <4000000000 x i8> splat (i8 1)", "at most 65536 lanes"],
    [
      `%t0 = type i8\n${lines((index) => `%t${index + 1} = type [1 x { %t${index}, %t${index} }]`)}`,
      "at most 4096 characters",
    ],
    ["!99999999999 = !{}", "too large"],
  ])("refuses absurd size %#", (text, reason) => expect(errorIn(text).reason).toContain(reason));

  it("follows long chains of blocks, uses and metadata without recursion", () => {
    const blocks = lines((index) => `b${index}: %v${index + 1} = add i32 %v${index}, 1\nbr label %b${index + 1}`);
    const nodes = lines((index) => `!${index} = !{!${index + 1}}`);
    const text = `define i32 @f(i32 %v0) {\n${blocks}\nb${many}: ret i32 %v${many}\n}\n!n = !{!0}\n${nodes}\n!${many} = !{}`;
    expect(reprint(text)).toContain(`!${many} = !{}`);
  });

  it("takes huge gaps in numbering in its stride", () => {
    expect(
      reprint(
        `${inFunction("%4000000000 = add i32 %a, 1\nret i32 %4000000000")}!n = !{!4000000000}\n!4000000000 = !{}`,
      ),
    ).toContain("ret i32 %1");
  });
});
