import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  constInt,
  foldInstruction,
  INT_PREDICATES,
  type IRFunction,
  parseModule,
  type Value,
} from "../../src/ir/index.ts";
import { functionOf, shapeAfter, transform, transformed } from "./support.ts";

describe("mem2reg and sroa", () => {
  it("places a phi only where the slot is live", () => {
    const ir = `define i32 @f(i1 %c) {
        %live = alloca i32
        %dead = alloca i32
        store i32 1, ptr %live
        store i32 1, ptr %dead
        br i1 %c, label %then, label %join
      then:
        store i32 2, ptr %live
        store i32 2, ptr %dead
        br label %join
      join:
        %v = load i32, ptr %live
        ret i32 %v
      }`;
    expect(transform(ir, "mem2reg")).toContain("%live = phi i32 [ 1, %0 ], [ 2, %then ]");
    expect(shapeAfter("mem2reg", ir)).toBe("br | br | phi ret");
  });

  it("leaves a load that would follow a choice of addresses round its loop for ever", () => {
    const ir = `define i32 @f(i1 %c, i1 %d) {
        %a = alloca i32
        %b = alloca i32
        br label %head
      head:
        %p = phi ptr [%a, %0], [%q, %head]
        %v = load i32, ptr %p
        %q = select i1 %c, ptr %p, ptr %b
        br i1 %d, label %head, label %end
      end:
        ret i32 %v
      }`;
    expect(shapeAfter("sroa", ir)).toBe(shapeAfter("", ir));
  });

  it.for(["store volatile i32 1, ptr %s", "call void @g(ptr %s)", "store ptr %s, ptr %p"])(
    "keeps a slot after %s",
    (use) => {
      const ir = `declare void @g(ptr)\ndefine void @f(ptr %p) {\n%s = alloca i32\n${use}\nret void\n}`;
      expect(shapeAfter("mem2reg,sroa", ir)).toMatch(/^alloca/);
    },
  );

  it.for([
    ["e", 0x0304],
    ["E", 0x0102],
  ])("reads part of a value in byte order %s", ([order, expected]) => {
    const ir = `target datalayout = "${order}"
      define i16 @f() {
        %s = alloca i32
        store i32 u0x01020304, ptr %s
        %v = load i16, ptr %s
        ret i16 %v
      }`;
    expect(transform(ir, "sroa")).toContain(`ret i16 ${expected}`);
  });

  it("copies a struct's pointer as a pointer", () => {
    const ir = `declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
      define void @f(ptr %to, ptr %from) {
        %s = alloca { ptr, double }
        call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr align 8 %from, i64 16, i1 false)
        call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 16, i1 false)
        ret void
      }`;
    expect(transform(ir, "sroa")).toMatch(/load ptr, ptr %from, align 8[\s\S]*store double %s.8, ptr %\d, align 1/);
  });

  it.for([
    ["ptr dereferenceable(4) align 4 %p", "load select ret"],
    ["ptr %p", "alloca store select load ret"],
  ])("loads through a select only if %s is safe to read", ([parameter, shape]) => {
    const ir = `define i32 @f(i1 %c, ${parameter}) {
        %s = alloca i32, align 4
        store i32 1, ptr %s, align 4
        %chosen = select i1 %c, ptr %s, ptr %p
        %v = load i32, ptr %chosen, align 4
        ret i32 %v
      }`;
    expect(shapeAfter("sroa", ir)).toBe(shape);
  });
});

describe("early-cse", () => {
  const twoLoads = (between: string) => `declare void @g()
    define i32 @f(ptr %p, ptr %q, ptr noalias %own) {
      %a = load i32, ptr %p
      ${between}
      %b = load i32, ptr %p
      %sum = add i32 %a, %b
      ret i32 %sum
    }`;
  it.for([
    ["store i32 0, ptr %own", 1],
    ["store i32 5, ptr %p", 1],
    ["store i32 0, ptr %q", 2],
    ["call void @g()", 2],
    ["fence acquire", 2],
    ["%flag = load atomic i32, ptr %own acquire, align 4", 3],
  ] as const)("after %s leaves %i loads", ([between, loads]) => {
    expect(shapeAfter("early-cse", twoLoads(between)).match(/load/g)).toHaveLength(loads);
  });

  it("merges commuted operands, but not a sum that may be poison with one that may not", () => {
    const ir = (flag: string) => `define i32 @f(i32 %x, i32 %y) {
      %a = add ${flag} i32 %x, %y
      %b = add i32 %y, %x
      %c = mul i32 %a, %b
      ret i32 %c
    }`;
    expect([shapeAfter("early-cse", ir("")), shapeAfter("early-cse", ir("nsw"))]).toEqual([
      "add mul ret",
      "add add mul ret",
    ]);
  });
});

describe("instsimplify", () => {
  it.for([
    ["i32 noundef %x", "ret"],
    ["i32 %x", "select ret"],
  ])("lets %s stand for undef only if it is no poison", ([x, shape]) => {
    const ir = `define i32 @f(i1 %c, ${x}) {\n%v = select i1 %c, i32 %x, i32 undef\nret i32 %v\n}`;
    expect(shapeAfter("instsimplify", ir)).toBe(shape);
  });

  it.for([
    ["fadd float %x, 0.0", "fadd ret"],
    ["fadd float %x, -0.0", "ret"],
    ["fmul float %x, 0.0", "fmul ret"],
  ])("minds the sign of zero in %s", ([operation, shape]) => {
    expect(shapeAfter("instsimplify", `define float @f(float %x) {\n%v = ${operation}\nret float %v\n}`)).toBe(shape);
  });

  it("finds the length of a range that is made from it", () => {
    const ir = `define i64 @f(ptr %begin, i64 %n) {
      %end = getelementptr inbounds float, ptr %begin, i64 %n
      %a = ptrtoint ptr %end to i64
      %b = ptrtoint ptr %begin to i64
      %bytes = sub i64 %a, %b
      %length = sdiv exact i64 %bytes, 4
      ret i64 %length
    }`;
    expect(transform(ir, "canonicalise-loops")).toContain("ret i64 %n");
  });

  /** The result of straight-line code, or null if it is poison or undefined. */
  function evaluate(fn: IRFunction, args: number[]) {
    const values = new Map<Value, Value>(fn.args.map((arg) => [arg, constInt(arg.type, args[arg.index])]));
    for (const instruction of fn.instructions) {
      const copy = instruction.clone();
      copy.remap((value) => values.get(value));
      const value = copy.opcode === "ret" ? copy.operand(0) : foldInstruction(copy);
      if (value?.kind !== "int" || copy.opcode === "ret") return value?.kind === "int" ? value.number : null;
      values.set(instruction, value);
    }
    return null;
  }

  it.each([
    ["e", 0x0302],
    ["E", 0x0203],
  ])("reads integers from constant bytes, in the byte order %s", (order, value) => {
    const ir = `target datalayout = "${order}"
      @bytes = constant <{ [3 x i8], [1 x i8] }> <{ [3 x i8] c"\\01\\02\\03", [1 x i8] undef }>
      define i16 @f() {\n%v = load i16, ptr getelementptr (i8, ptr @bytes, i64 1)\nret i16 %v\n}`;
    expect(transform(ir, "instsimplify")).toContain(`ret i16 ${value}`);
  });

  it.each([
    ["ugt", "%i", "", "ret ptr %far"],
    ["eq", "%i", "", "select"],
    ["ne", "%j", "", "select"],
    ["ne", "%i", "inbounds", "select"],
  ])("chooses no address that a step of zero would give anyway: %s %s %s", (predicate, tested, flag, expected) => {
    const ir = `define ptr @f(ptr %p, i64 %i, i64 %j) {
        %row = getelementptr double, ptr %p, i64 %i
        %far = getelementptr ${flag} double, ptr %row, i64 1
        %near = getelementptr double, ptr %p, i64 1
        %c = icmp ${predicate} i64 ${tested}, 0
        %v = select i1 %c, ptr %far, ptr %near
        ret ptr %v
      }`;
    expect(transform(ir, "instsimplify")).toContain(expected);
  });

  it("keeps the value of random expressions for all arguments", () => {
    const operators = "add sub mul and or xor shl lshr ashr udiv sdiv urem srem zext sext select".split(" ");
    const step = fc.tuple(fc.constantFrom(...operators), fc.nat(), fc.nat(), fc.constantFrom(...INT_PREDICATES));
    let simplified = 0;
    const property = fc.property(fc.array(step, { minLength: 2, maxLength: 5 }), (steps) => {
      const names = ["0", "1", "-1", "2", "3", "%x", "%y", "%x"];
      const lines = steps.map(([operator, i, j, predicate], index) => {
        const [a, b] = [names[names.length - 1 - (i % 4)], names[j % names.length]];
        names.push(`%v${index}`, `%v${index}`);
        const compare = `%c${index} = icmp ${predicate} i3 ${a}, ${b}\n%v${index} = ${operator}`;
        if (operator === "select") return `${compare} i1 %c${index}, i3 ${a}, i3 ${b}`;
        return operator.endsWith("ext") ? `${compare} i1 %c${index} to i3` : `%v${index} = ${operator} i3 ${a}, ${b}`;
      });
      const ir = `define i3 @f(i3 %x, i3 %y) {\n${lines.join("\n")}\nret i3 ${names.at(-1)}\n}`;
      const before = functionOf(parseModule(ir));
      const after = functionOf(transformed(ir, "instsimplify,canonicalise-loops,sccp", false));
      if (after.instructions.some((at) => at.opcode === "call")) return;
      if (after.entry.size < functionOf(transformed(ir, "dce", false)).entry.size) simplified++;
      for (let args = 0; args < 64; args++) {
        const expected = evaluate(before, [args & 7, args >> 3]);
        if (expected !== null && evaluate(after, [args & 7, args >> 3]) !== expected) throw new Error(ir);
      }
    });
    fc.assert(property, { seed: 1, numRuns: Number(process.env.RANDOM_RUNS ?? 600) });
    expect(simplified).toBeGreaterThan(100);
  });
});

describe("sccp, adce, inline and globaldce", () => {
  const counting = (result: string) => `define i32 @f(i32 %n) {
      br label %loop
    loop:
      %i = phi i32 [0, %0], [%next, %latch]
      %x = phi i32 [1, %0], [%y, %latch]
      %odd = icmp ne i32 %x, 1
      br i1 %odd, label %never, label %latch
    never:
      br label %latch
    latch:
      %y = phi i32 [%x, %loop], [2, %never]
      %next = add i32 %i, 2
      %more = icmp ne i32 %next, %n
      br i1 %more, label %loop, label %end
    end:
      ret i32 ${result}
    }`;

  it("sccp sees that a branch is never taken round a loop", () => {
    expect(transform(counting("%y"), "sccp")).toContain("ret i32 1");
  });

  it("adce removes a dead cycle and its branch, but keeps a loop that may not end", () => {
    expect(shapeAfter("adce,simplifycfg", counting("0"))).toBe("br | phi add icmp br | ret");
  });

  it("inline copies an argument passed by value, between lifetime markers", () => {
    const ir = `define internal void @g(ptr byval(i64) %p) {\nstore i64 0, ptr %p\nret void\n}
      define void @f(ptr %p) {\ncall void @g(ptr byval(i64) %p)\nret void\n}`;
    expect(shapeAfter("inline", ir)).toBe("alloca lifetime.start memcpy store lifetime.end ret");
  });

  it("globaldce leaves no mention of an erased variable in metadata", () => {
    const ir = `@dead = internal global i64 0
      !named = !{!0}
      !0 = !{ptr getelementptr (i8, ptr @dead, i64 4)}`;
    expect(transform(ir, "globaldce")).toContain("!{ptr poison}");
  });

  it("globaldce erases dead cycles, and keeps what shares a comdat with something live", () => {
    const ir = `$group = comdat any
      @partner = linkonce_odr global i32 0, comdat($group)
      @table = internal constant ptr @dead
      define internal ptr @dead() {\nret ptr @table\n}
      define linkonce_odr void @used() comdat($group) {\nret void\n}
      define void @f() {\ncall void @used()\nret void\n}`;
    expect(
      transformed(ir, "globaldce")
        .globalValues.map(({ name }) => name)
        .sort(),
    ).toEqual(["f", "partner", "used"]);
  });
});
