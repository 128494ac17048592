import { describe, expect, it } from "vitest";
import { PassManager, parseModule, printModule, verifyModule } from "../../src/index.ts";
import { streamModule } from "../../src/pass/stream.ts";
import { scalarPasses } from "../../src/transforms/passes.ts";
import { describeWith } from "../helpers/oracles.ts";
import { llvmTests } from "../ir/helpers.ts";

const stride = Number(process.env.LOOPWRIGHT_IR_STRIDE ?? 4);
const LOCAL = scalarPasses.filter((pass) => pass.isLocal);

function streamed(text, passes = []) {
  const chunks = streamModule(Buffer.from(text), { passes, instrumentation: [], verifies: true, prints: true });
  return chunks && Buffer.concat(chunks).toString();
}

function whole(text, passes = []) {
  const module = parseModule(text);
  verifyModule(module);
  new PassManager().add(...passes).run(module);
  return printModule(module);
}

const TWO = `@g = global [2 x i32] zeroinitializer
declare i32 @llvm.smax.i32(i32, i32)
define i32 @f(i32 %x) {
  %p = alloca i32
  store i32 %x, ptr %p, !a !0
  %y = load i32, ptr getelementptr (i32, ptr @g, i64 1)
  %z = call i32 @llvm.smax.i32(i32 %y, i32 %x)
  br label %end
end:
  ret i32 %z
}
define i32 @h(i32 %x) {
  %z = call i32 @f(i32 %x), !a !1
  ; here
  ret i32 %z
}
!0 = !{!1}
!1 = !{}
`;

describe("one function at a time", () => {
  it("gives the text of the whole module", () => {
    expect(streamed(TWO)).toBe(whole(TWO));
    expect(streamed(TWO, LOCAL)).toBe(whole(TWO, LOCAL));
    expect(streamed(TWO, LOCAL)).not.toContain("alloca");
  });

  it.each([
    ["an earlier function's block", "store ptr blockaddress(@f, %end), ptr @g"],
    ["an intrinsic that is not declared", "%w = call i32 @llvm.smin.i32(i32 %x, i32 1)"],
    ["a spelling of a later LLVM", "%w = bitcast i32 %x to b32"],
  ])("gives up on %s", (_, line) => {
    const text = TWO.replace("; here", line);
    expect(whole(text)).toContain("define");
    expect(streamed(text)).toBeNull();
  });

  it.each([
    ["an intrinsic's address", "store ptr @llvm.smax.i32, ptr @g", ""],
    ["the same in a constant", "store [1 x ptr] [ptr @llvm.smax.i32], ptr @g", ""],
    ["an intrinsic's type", "call i8 @llvm.smin.i32(i32 1, i32 1)", "declare i8 @llvm.smin.i32(i32, i32)"],
    ["a use of a special list", "store ptr @llvm.used, ptr @g", "@llvm.used = appending global [1 x ptr] [ptr @g]"],
  ])("finds a fault in %s, before or after the declaration", (_, line, declaration) => {
    for (const text of [`${declaration}\n${TWO}`, TWO + declaration].map((text) => text.replace("; here", line))) {
      expect(() => verifyModule(parseModule(text))).toThrow(/llvm\./);
      expect(streamed(text)).toBeNull();
    }
  });

  it("verifies what a pass has changed", () => {
    const [{ unit }] = LOCAL;
    const spoiler = { name: "spoil", unit, run: (fn) => fn.lastBlock.last.unlink() ?? true };
    expect(streamed(TWO, [spoiler])).toBeNull();
  });
});

describeWith(["shared"], "one function at a time, on LLVM's test files", () => {
  it("gives the same text for nearly all, and nothing for the rest", () => {
    const files = llvmTests("valid", "polly", "regions").filter((_, index) => index % stride === 0);
    const taken = files.filter(({ name, bytes }, index) => {
      const passes = index % 2 === 0 ? LOCAL : [];
      const text = streamed(bytes, passes);
      if (text !== null) expect(text, name).toBe(whole(bytes, passes));
      return text !== null;
    });
    expect(taken.length / files.length).toBeGreaterThan(0.95);
  });

  it("accepts no invalid file", () => {
    const accepted = llvmTests("invalid").filter(({ bytes }) => streamed(bytes) !== null);
    expect(accepted.map(({ name }) => name)).toEqual([]);
  });
});
