import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  arrayType,
  constFloat,
  constInt,
  constNumber,
  constPoison,
  DataLayout,
  Flag,
  f16,
  f32,
  f64,
  foldInstruction,
  functionType,
  IRBuilder,
  i1,
  i8,
  i16,
  i32,
  i64,
  i128,
  intType,
  Module,
  printFunction,
  printModule,
  ptr,
  structType,
  valueName,
  vectorType,
  verifyModule,
  voidType,
} from "../../src/index.ts";
import { FLOAT_PREDICATES, f80, INT_PREDICATES } from "../../src/ir/index.ts";
import { describeWith, run } from "../helpers/oracles.ts";
import { normalised, read } from "./helpers.ts";

function start(returnType, params, options = {}) {
  const module = new Module(options);
  const fn = module.addFunction("f", functionType(returnType, params));
  return { module, fn, builder: new IRBuilder(fn.addBlock("entry")) };
}

describe("the builder", () => {
  it("builds a loop", () => {
    const { module, fn, builder } = start(i32, [i32]);
    const [loop, exit] = [fn.addBlock("loop"), fn.addBlock("exit")];
    builder.br(loop);
    const limit = builder.atEnd(loop).mul(fn.args[0], builder.add(constInt(i32, 2), constInt(i32, 3)), "limit");
    const counter = builder.phi(i32, [{ value: constInt(i32, 0), block: fn.entry }], "i");
    const next = builder.add(counter, constInt(i32, 1), { name: "i", flags: Flag.nsw });
    counter.addIncoming(next, loop);
    builder.condBr(builder.icmp("slt", next, limit), loop, exit);
    builder.atEnd(exit).ret(next);
    verifyModule(module);
    expect(printFunction(fn)).toContain(
      "%i = phi i32 [ 0, %entry ], [ %i.1, %loop ]\n  %limit = mul i32 %0, 5\n  %i.1 = add nsw i32 %i, 1",
    );
  });

  it("rejects ill-typed operands at once, and leaves no trace", () => {
    const { fn, builder } = start(i32, [i32, f64]);
    const [n, x] = fn.args;
    expect(() => builder.add(n, x)).toThrow("must have one type, not i32 and double");
    expect(() => builder.add(constFloat(f64, 1), constFloat(f64, 1))).toThrow("needs integer operands");
    expect(() => builder.fadd(x, x, { flags: Flag.nsw })).toThrow("cannot have these flags");
    expect(() => builder.load(i32, n)).toThrow("needs a pointer");
    expect(() => builder.trunc(n, i64)).toThrow("cannot convert i32 to i64");
    expect(() => builder.call(fn, [n])).toThrow("has 1 arguments");
    expect(() => builder.condBr(n, fn.entry, fn.entry)).toThrow("must have type i1");
    expect(() => builder.intrinsic("sqrt", [i32], [n])).toThrow("overloaded on float");
    expect(() => builder.ret(x)).toThrow("returns i32");
    expect([fn.entry.size, n.hasUses, x.hasUses]).toEqual([0, false, false]);
  });

  it("does not fold what traps or depends on the machine", () => {
    const { builder } = start(voidType, []);
    const results = [
      builder.sdiv(constInt(i8, -128), constInt(i8, -1)),
      builder.urem(constInt(i8, 1), constInt(i8, 0)),
      builder.fdiv(constFloat(f64, 0), constFloat(f64, 0)),
      builder.fmul(constFloat(f32, 1e-30), constFloat(f32, 1e-10)),
    ];
    expect(results.map((value) => value.kind)).toEqual(new Array(4).fill("instruction"));
    expect(builder.shl(constInt(i8, 1), constInt(i8, 8))).toBe(constPoison(i8));
  });
});

describeWith(["opt-22", "clang-15", "clang-19", "clang-22"], "against LLVM", () => {
  it.each([15, 19, 22])("writes intrinsics and flags that clang %i reads", (llvmVersion) => {
    const lanes = vectorType(4, f64);
    const { module, fn, builder } = start(voidType, [ptr, vectorType(4, i1), f64, vectorType(4, i32)], { llvmVersion });
    const [pointer, mask, x, indices] = fn.args;
    const scratch = builder.alloca(lanes);
    builder.lifetime("start", scratch);
    builder.memset(scratch, constInt(i8, 0), constInt(i64, 32));
    builder.memcpy(pointer, scratch, constInt(i64, 32));
    const wide = builder.zext(indices, vectorType(4, i64), { flags: Flag.nneg });
    const pointers = builder.gep(f64, pointer, [builder.add(wide, constNumber(wide.type, 1))], {
      flags: Flag.inbounds | Flag.nuw,
    });
    const operands = [
      builder.maskedLoad(lanes, pointer, 8, mask),
      builder.maskedLoad(lanes, pointers, 8, mask),
      builder.splat(4, x),
    ];
    const result = builder.intrinsic("fmuladd", [lanes], operands);
    builder.maskedStore(result, pointer, 8, mask);
    builder.maskedStore(result, pointers, 8, mask);
    builder.ret();
    verifyModule(module);
    const text = printModule(module);
    run(`clang-${llvmVersion}`, ["-x", "ir", "-c", "-o", "/dev/null", "-"], { input: text });
    expect(normalised(text).match(/call .*masked.* align 8 /g)).toHaveLength(4);
  });

  it("folds constants as opt does", () => {
    const integer = (type) =>
      fc.oneof(fc.bigInt(-3n, 9n), fc.bigInt(0n, 2n ** BigInt(type.bits))).map((value) => constInt(type, value));
    const float = (type) =>
      fc
        .oneof(fc.double(), fc.double({ min: -300, max: 300 }), fc.integer(), fc.float())
        .map((value) => constFloat(type, value));
    const constant = (type) => (type.kind === "int" ? integer(type) : float(type)).map(valueName);
    const binary = (types, opcodes) =>
      types.map((type) =>
        fc
          .tuple(fc.constantFrom(...opcodes), constant(type), constant(type))
          .map(([opcode, a, b]) => `${opcode} ${type} ${a}, ${b}`),
      );
    const cast = (opcodes, from, to) =>
      fc
        .tuple(fc.constantFrom(...opcodes.split(" ")), constant(from))
        .map(([opcode, a]) => `${opcode} ${from} ${a} to ${to}`);
    const operation = fc.oneof(
      ...binary([i1, i8, i64, intType(67)], "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split(" ")),
      ...binary(
        [i1, i8],
        INT_PREDICATES.map((predicate) => `icmp ${predicate}`),
      ),
      ...binary([f32, f64], ["fadd", "fsub", "fmul", "fdiv", "frem"]),
      ...binary(
        [f64],
        FLOAT_PREDICATES.map((predicate) => `fcmp ${predicate}`),
      ),
      cast("zext sext", i8, i128),
      cast("trunc", i64, i8),
      cast("sitofp uitofp bitcast", i64, f64),
      cast("sitofp uitofp bitcast", i32, f32),
      cast("fptosi fptoui", f64, i8),
      cast("fptrunc", f64, f32),
      cast("fpext", f32, f64),
      cast("bitcast", f32, i32),
    );
    const operations = [
      ...fc.sample(operation, { seed: 1, numRuns: 3000 }),
      "shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <3 x i32> <i32 3, i32 2, i32 0>",
      "select <2 x i1> <i1 true, i1 false>, <2 x i8> <i8 1, i8 2>, <2 x i8> zeroinitializer",
      "insertelement <2 x i8> poison, i8 5, i32 1",
      "mul <2 x i8> <i8 16, i8 poison>, <i8 17, i8 2>",
      "insertvalue { i8, [2 x i16] } zeroinitializer, i16 5, 1, 1",
      "fneg double 0.0",
    ];
    const module = read(
      `declare void @use(...)\ndefine void @f() {\n${operations.map((text, index) => `%v${index} = ${text}`).join("\n")}\nret void\n}`,
    );
    const [use, fn] = module.functions;
    const builder = new IRBuilder(fn.entry.terminator);
    const folded = fn.instructions.map((inst) => [inst, foldInstruction(inst)]).filter(([, value]) => value !== null);
    expect(folded.length).toBeGreaterThan(2400);
    for (const [inst] of folded) builder.call(use, [inst]);
    const theirs = read(normalised(printModule(module), "-passes=instsimplify")).functions[1].instructions.filter(
      (inst) => inst.opcode === "call",
    );
    for (const [index, [inst, value]] of folded.entries())
      expect(valueName(value), operations[inst.name.slice(1)]).toBe(valueName(theirs[index].args[0]));
  });

  it.each([
    "",
    "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    "E-p:32:32-i64:32-f64:32:64-f80:32-v128:64:128-a:0:32",
  ])("lays out types as opt does for %j", (text) => {
    const layout = new DataLayout(text);
    const { type } = fc.letrec((tie) => ({
      type: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(
          i1,
          i8,
          i16,
          intType(24),
          i64,
          intType(65),
          i128,
          f16,
          f64,
          f80,
          ptr,
          vectorType(3, f32),
          vectorType(9, i1),
          vectorType(2, ptr),
        ),
        fc.tuple(fc.nat(3), tie("type")).map(([length, element]) => arrayType(length, element)),
        fc
          .tuple(fc.array(tie("type"), { maxLength: 4 }), fc.boolean())
          .map(([fields, packed]) => structType(fields, packed)),
      ),
    }));
    const types = fc.sample(type, { seed: 1, numRuns: 300 }).map((member) => structType([i8, member]));
    const offsets = types.map(
      (type, index) => `@g${index} = global i64 ptrtoint (ptr getelementptr (${type}, ptr null, i32 3, i32 1) to i64)`,
    );
    const theirs = read(
      normalised(`target datalayout = "${text}"\n${offsets.join("\n")}`, "-passes=globalopt"),
    ).globals;
    for (const [index, type] of types.entries())
      expect(layout.gepOffset(type, [constInt(i32, 3), constInt(i32, 1)]).constant, type.text).toBe(
        theirs[index].initializer.value,
      );
  });
});
