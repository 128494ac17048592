import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { InstVisitor } from "../../src/index.ts";
import { OPCODE_INFO } from "../../src/ir/index.ts";
import { root } from "../helpers/oracles.ts";
import { everything, input, read } from "./helpers.ts";

const TEXT = `define void @f(ptr %p, i32 %n) {
entry:
  %a = add i32 %n, 1
  call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %p, i32 %a, i1 false)
  br label %exit
exit:
  ret void
}`;

describe("InstVisitor", () => {
  it("announces each unit before its contents", () => {
    class Log extends InstVisitor {
      seen = [];
      visitModule() {
        this.seen.push("module");
      }
      visitFunction(fn) {
        this.seen.push(`@${fn.name}`);
      }
      visitBasicBlock(block) {
        this.seen.push(block.name);
      }
      visitTerminator(inst) {
        this.seen.push(inst.opcode);
      }
    }
    const module = read(TEXT);
    const log = new Log();
    log.visit(new Set([module, [module.functions[0].lastBlock]]));
    expect(log.seen.join(" ")).toBe("module @f entry br exit ret @llvm.memcpy.p0.p0.i32 exit ret");
  });

  it.each([
    [0, "Add BinaryOperator Instruction"],
    [1, "MemCpy MemTransfer MemIntrinsic Intrinsic Call CallLike Instruction"],
    [2, "Br Terminator Instruction"],
  ])("gives instruction %i to the first there is of %s", (index, chain) => {
    const inst = read(TEXT).functions[0].instructions[index];
    for (const methods = chain.split(" "); methods.length > 0; methods.shift()) {
      const visitor = Object.assign(new InstVisitor(), ...methods.map((name) => ({ [`visit${name}`]: () => name })));
      expect(visitor.visit(inst)).toBe(methods[0]);
    }
  });

  it("has a method for every opcode, which ends in visitInstruction", () => {
    class Opcodes extends InstVisitor {
      visitInstruction(inst) {
        return inst.opcode;
      }
    }
    const visitor = new Opcodes();
    for (const { opcode, title } of OPCODE_INFO.values()) expect(visitor[`visit${title}`]({ opcode })).toBe(opcode);
    for (const inst of read(everything).functions.flatMap((fn) => fn.instructions))
      expect(visitor.visit(inst)).toBe(inst.opcode);
  });

  it("tells apart visitors of one class, and follows `super`", () => {
    class Named extends InstVisitor {
      visitAdd(add) {
        return `add, ${super.visitAdd(add)}`;
      }
      visitInstruction() {
        return "any";
      }
    }
    const { instructions } = read(TEXT).functions[0];
    const results = (visitor) => instructions.map((inst) => visitor.visit(inst));
    expect(results(new Named())).toEqual(["add, any", "any", "any", "any"]);
    const own = Object.assign(new Named(), { visitIntrinsic: () => "intrinsic", visitRet: () => "ret" });
    expect(results(own)).toEqual(["add, any", "intrinsic", "any", "ret"]);
    expect(results(new Named())).toEqual(["add, any", "any", "any", "any"]);
  });

  it("reaches every method of a visitor that has one for each opcode", () => {
    const methods = [...OPCODE_INFO.values()].map(({ opcode, title }) => ({ [`visit${title}`]: () => opcode }));
    const visitor = Object.assign(new InstVisitor(), ...methods);
    for (const inst of read(everything).functions.flatMap((fn) => fn.instructions))
      expect(visitor.visit(inst)).toBe(inst.opcode);
  });

  it("lets a method erase what comes next", () => {
    class Eraser extends InstVisitor {
      visitAdd(add) {
        add.next.erase();
      }
      visitCall() {
        throw new Error("visited an erased call");
      }
    }
    const [fn] = read(TEXT).functions;
    new Eraser().visit(fn);
    expect(fn.entry.size).toBe(2);
  });

  it("narrows, and demands visitInstruction, under the compiler", () => {
    const options =
      "--ignoreConfig --noEmit --strict --target es2023 --module nodenext --allowImportingTsExtensions --skipLibCheck".split(
        " ",
      );
    const { status, stdout } = spawnSync(join(root, "node_modules/.bin/tsc"), [...options, input("typing.ts")], {
      encoding: "utf8",
    });
    expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
  });
});
