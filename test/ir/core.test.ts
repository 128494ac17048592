import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  AttributeSet,
  arrayType,
  attribute,
  constFloat,
  constInt,
  constSplat,
  constVector,
  constZero,
  eraseBlocks,
  f16,
  f32,
  f64,
  functionType,
  InstVisitor,
  IRBuilder,
  i8,
  i32,
  intType,
  memoryAccess,
  printFunction,
  ptr,
  structType,
  vectorType,
  verifyModule,
} from "../../src/index.ts";
import { findLeaks } from "../../src/ir/index.ts";
import { read } from "./helpers.ts";

const LOOP = `define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %twice = add i32 %next, %next
    #dbg_value(i32 %twice, !{}, !DIExpression(), !{})
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}`;

function loop() {
  const module = read(LOOP);
  const [fn] = module.functions;
  return { module, fn, ...Object.fromEntries([...fn.blocks, ...fn.instructions].map((value) => [value.name, value])) };
}
const names = (values) => [...values].map((value) => value.name || value.opcode);

describe("types and constants", () => {
  it("are interned", () => {
    expect(intType(32)).toBe(i32);
    expect(structType([arrayType(2, vectorType(4, f64)), ptr])).toBe(
      structType([arrayType(2n, vectorType(4, f64)), ptr]),
    );
    expect(functionType(i32, [i8])).not.toBe(functionType(i32, [i8], true));
    expect(constInt(i8, 255)).toBe(constInt(i8, -1n));
    expect(constFloat(f64, -0)).not.toBe(constFloat(f64, 0));
    expect(constSplat(2, constInt(i8, 3))).toBe(constVector([constInt(i8, 3), constInt(i8, 3)]));
    expect(constSplat(2, constInt(i8, 0))).toBe(constZero(vectorType(2, i8)));
  });

  it("refuse a length that LLVM could not read", () => {
    for (const length of [-1, 1.5, Number.NaN]) expect(() => arrayType(length, i8)).toThrow("an array cannot have");
  });

  it("round to nearest", () => {
    const doubles = fc.oneof(fc.double(), fc.double({ min: 1e-46, max: 1e-36 }), fc.double({ min: 1e-3, max: 4e38 }));
    fc.assert(
      fc.property(doubles, (value) => Object.is(constFloat(f32, value).value, Math.fround(value))),
      { seed: 1, numRuns: 2000 },
    );
    expect([65519, 65520, 2 ** -25, 1.5 * 2 ** -24].map((value) => constFloat(f16, value).bits)).toEqual([
      0x7bffn,
      0x7c00n,
      0n,
      2n,
    ]);
  });

  it("keep no users alive", () => {
    expect(loop().next.rhs.hasUses).toBe(false);
  });
});

describe("editing", () => {
  it("keeps use lists through replacement, and debug records follow", () => {
    const { fn, next, twice, more } = loop();
    expect(names(next.users).sort()).toEqual(["i", "more", "twice", "twice"]);
    twice.replaceAndErase(fn.args[0]);
    expect(names(next.users).sort()).toEqual(["i", "more"]);
    expect(more.debugRecords[0].operands[0].value).toBe(fn.args[0]);
    expect(() => next.erase()).toThrow("still used");
    expect(() => next.replaceAllUsesWith(more)).toThrow("cannot replace a value of type i32");
  });

  it("leaves debug records in place, as poison when their value goes", () => {
    const { fn, twice, more } = loop();
    more.insertBefore(twice);
    twice.erase();
    expect(printFunction(fn)).toMatch(/icmp.*\n +#dbg_value\(i32 poison.*\n {2}br i1/);
  });

  it("iterates safely while instructions are erased, moved and inserted", () => {
    const { loop: block, twice, more, exit } = loop();
    const seen = [];
    for (const inst of block) {
      seen.push(inst);
      if (inst.name !== "next") continue;
      twice.erase();
      more.insertBefore(exit.first);
      inst.clone().insertAfter(inst);
    }
    expect(names(seen)).toEqual(["i", "next", "br"]);
  });

  it("knows the order of instructions after any edits", () => {
    const moves = fc.array(fc.tuple(fc.nat(11), fc.nat(2)), { minLength: 30, maxLength: 60 });
    const property = fc.property(moves, (edits) => {
      const { loop: block, twice } = loop();
      while (block.size < 12) twice.clone().insertAfter(twice);
      for (const [from, to] of edits) {
        block.instructions[from].insertBefore(block.instructions[to]);
        const list = block.instructions;
        if (from % 4 === 0)
          expect(list.map((inst) => inst.comesBefore(list[1]))).toEqual(list.map((_, index) => index < 1));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it("clones a phi apart from its original", () => {
    const { i, entry, exit, next, twice } = loop();
    const copy = i.clone();
    copy.remap((value) => (value === entry ? exit : value === next ? twice : undefined));
    copy.removeIncoming(0);
    expect(names(i.incomingBlocks)).toEqual(["entry", "loop"]);
    expect(twice.uses.map(({ user, index }) => [user === copy, index])).toEqual([[true, 0]]);
  });

  it("follows edges, and erases dead cycles", () => {
    const { module, fn, entry, loop: block, exit } = loop();
    expect(names(block.predecessors)).toEqual(["entry", "loop"]);
    expect(names(block.successors)).toEqual(["loop", "exit"]);
    expect(() => block.erase()).toThrow("still a branch target");
    entry.terminator.setSuccessor(0, exit);
    eraseBlocks([block]);
    verifyModule(module);
    expect(printFunction(fn)).toContain("ret i32 poison");
  });

  it("renames and erases globals", () => {
    const module = read("@a = global ptr getelementptr (i8, ptr @b, i64 1)\n@b = global i8 0");
    const [a, b] = module.globals;
    b.name = "a";
    expect([module.lookup("b"), module.lookup("a.1")]).toEqual([null, b]);
    expect(() => b.erase()).toThrow("still used");
    a.erase();
    b.erase();
    expect(module.globals).toEqual([]);
  });

  it("finds what was neither inserted nor erased", () => {
    const { twice, next } = loop();
    const { leaks } = findLeaks(() => {
      new IRBuilder(next).add(constInt(i32, 1), constInt(i32, 2));
      next.clone().insertAfter(next);
      next.clone().erase();
      twice.unlink();
    });
    expect(names(leaks)).toEqual(["twice"]);
  });
});

describe("attributes", () => {
  it("are immutable", () => {
    const set = AttributeSet.of("noalias", attribute("align", 8));
    expect(String(set.with(attribute("align", 32)).without("noalias"))).toBe("align 32");
    expect(String(set)).toBe("noalias align 8");
  });

  it.each([
    ["", "readwrite readwrite readwrite"],
    ["memory(argmem: read)", "read none none"],
    ["memory(read, argmem: readwrite, inaccessiblemem: none)", "readwrite none read"],
    ["memory(errnomem: write)", "none none write"],
    ["argmemonly writeonly", "write none none"],
  ])("say what %j may touch", (text, expected) => {
    const { attributes } = read(`declare void @f() ${text}`).functions[0];
    expect(["argmem", "inaccessiblemem", "other"].map((location) => memoryAccess(attributes, location)).join(" ")).toBe(
      expected,
    );
  });
});

it("names the mistakes that plain JavaScript can make", () => {
  const [fn] = read("define i32 @f(i32 %x) { ret i32 %x }").functions;
  const [x, missing] = fn.args;
  const builder = new IRBuilder(fn.entry.first);
  expect(() => builder.add(x, 1)).toThrow("operand 2 of add is not a value");
  expect(() => builder.mul(x, missing)).toThrow("operand 2 of mul is not a value");
  expect(x.hasOneUse).toBe(true);
  expect(() => vectorType(0, i8)).toThrow("cannot have 0 lanes");
  expect(() => read(new ArrayBuffer(8))).toThrow("a string or a Uint8Array");
  expect(() => new (class extends InstVisitor {})().visit("ret void")).toThrow("cannot visit a string");
});
