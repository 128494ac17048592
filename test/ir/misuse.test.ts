import { expect, it } from "vitest";
import * as lw from "../../src/index.ts";
import { read } from "./helpers.ts";

const { constInt, functionType, IRBuilder, i32, i64, voidType } = lw;

const TEXT = `define i32 @f(i32 %x) {
entry:
  %y = add i32 %x, 1
  switch i32 %y, label %exit []
exit:
  %z = phi i32 [ %y, %entry ]
  ret i32 %z
}`;

it.each([
  ({ fn, exit }) => fn.addBlock(exit),
  ({ fn }) => fn.addBlock("a\0"),
  ({ fn, add }) => fn.insertBlock(add),
  ({ exit }) => exit.append(exit),
  ({ add }) => Object.assign(add, { name: "a\0" }),
  ({ exit }) => Object.assign(exit, { name: 3 }),
  ({ fn }) => Object.assign(fn.args[0], { name: "\0" }),
  ({ fn }) => Object.assign(fn, { name: "\0" }),
  ({ add }) => add.setOperand(0, undefined),
  ({ exit, add }) => exit.phis[0].addIncoming(add, "entry"),
  ({ fn, add, exit }) => fn.entry.terminator.addCase(add, exit),
  ({ module }) => module.addFunction("g", i32),
  ({ module }) => module.addFunction("g\0", functionType(i32, [])),
  ({ module }) => module.addGlobal("g", voidType),
  ({ module }) => module.addGlobal("g", i32, constInt(i64, 0)),
  ({ module, fn }) => module.addGlobal("g\0", lw.ptr, fn),
  ({ module }) => module.addStruct("s", [voidType]),
  ({ add }) => new IRBuilder().add(add, add),
  ({ add }) => new IRBuilder(add).add(add, add, "a\0"),
  ({ fn }) => new IRBuilder().atEnd(fn),
  ({ add }) => {
    const copy = add.clone();
    copy.erase();
    new IRBuilder(add).add(add, copy);
  },
  ({ module, add }) => module.addGlobal("g", i32, add),
  ({ add }) => new IRBuilder(add).icmp("lt", add.lhs, add.lhs),
  ({ add }) => new IRBuilder(add).binary("plus", add.lhs, add.lhs),
  ({ add }) => new IRBuilder(add).br(add.lhs),
  ({ fn, add }) => new IRBuilder(add).load(i32, fn, { align: 3 }),
  ({ add }) => new IRBuilder(add).call(read(TEXT).functions[0], [add.lhs]),
  ({ add }) => add.setFlag("nsx"),
  ({ add }) => add.setMetadata("note", "text"),
  () => lw.vectorType(2, voidType),
  () => lw.arrayType(2, "i32"),
  () => lw.structType([i32, undefined]),
  () => functionType(i32, [voidType]),
  () => lw.constUndef(voidType),
  () => lw.constVector([constInt(i32, 1), constInt(i64, 1)]),
  () => lw.constAggregate(lw.arrayType(2, i32), [constInt(i32, 1)]),
  () => lw.constFloatFromBits(lw.f32, 1n << 32n),
])("throws at once, and leaves the module whole: %s", (misuse) => {
  const module = read(TEXT);
  const [fn] = module.functions;
  const [add, exit] = [fn.entry.first, fn.lastBlock];
  const state = () => [lw.printModule(module), add.uses.length, fn.args[0].uses.length, fn.uses.length];
  const before = state();
  expect(() => misuse({ module, fn, add, exit })).toThrow(lw.IRError);
  expect(state()).toEqual(before);
  lw.verifyModule(module);
});
