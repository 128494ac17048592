import { describe, expect, it } from "vitest";
import { functionOf, shapeAfter, transform, transformed } from "./support.ts";

describe("simplifycfg", () => {
  it.for([
    ["add nsw i32 %x, 1", "add select ret"],
    ["sdiv i32 %x, 2", "sdiv select ret"],
    ["sdiv i32 %x, -1", "br | sdiv br | phi ret"],
    ["udiv i32 1, %x", "br | udiv br | phi ret"],
    ["load i32, ptr %p", "br | load br | phi ret"],
  ])("speculates %s only if it cannot trap", ([operation, shape]) => {
    const ir = `define i32 @f(i1 %c, i32 %x, ptr %p) {
        br i1 %c, label %then, label %join
      then:
        %y = ${operation}
        br label %join
      join:
        %v = phi i32 [%x, %0], [%y, %then]
        ret i32 %v
      }`;
    expect(shapeAfter("simplifycfg", ir)).toBe(shape);
  });

  it("joins two conditions with a select, which does not let the second's poison through", () => {
    const ir = `define void @f(i1 %a, i1 %b, ptr %p) {
        br i1 %a, label %second, label %end
      second:
        br i1 %b, label %then, label %end
      then:
        store i32 0, ptr %p
        br label %end
      end:
        ret void
      }`;
    expect(transform(ir, "simplifycfg")).toContain("select i1 %a, i1 %b, i1 false");
  });

  it("takes a chain of 20,000 blocks without recursion", () => {
    const chain = Array.from(
      { length: 20_000 },
      (_, n) => `b${n}:\nstore volatile i32 ${n}, ptr %p\nbr label %b${n + 1}`,
    );
    const ir = `define void @f(ptr %p) {\n${chain.join("\n")}\nb20000:\nret void\n}`;
    expect(functionOf(transformed(ir, "early-cse,sccp,adce,simplifycfg", false)).blockCount).toBe(1);
  });
});

describe("loop passes", () => {
  const loop = (body: string, result = "0") => `declare void @g()
    define i32 @f(ptr noalias %p, ptr %q, i32 %n, i1 %c) {
      br label %head
    head:
      %i = phi i32 [0, %0], [%next, %body]
      %more = icmp slt i32 %i, %n
      br i1 %more, label %body, label %end
    body:
      ${body}
      %next = add nsw i32 %i, 1
      br label %head
    end:
      ret i32 ${result}
    }`;
  const update = "%old = load i32, ptr %p\n%new = add i32 %old, %i\nstore i32 %new, ptr %p";

  it("loop-simplify gives a preheader, one latch and a dedicated exit", () => {
    const ir = `define void @f(i1 %a, i1 %b) {
        br i1 %a, label %head, label %end
      head:
        br i1 %b, label %head, label %again
      again:
        br i1 %a, label %head, label %end
      end:
        ret void
      }`;
    const names = functionOf(transformed(ir, "loop-simplify")).blocks.map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining(["head.preheader", "head.backedge", "end.loopexit"]));
  });

  it("lcssa passes a value out through a phi", () => {
    expect(transform(loop("", "%i"), "lcssa")).toContain("%i.lcssa = phi i32 [ %i, %head ]");
  });

  it("loop-rotate makes a guard and a test at the bottom, once", () => {
    expect(shapeAfter("loop-rotate,loop-rotate", loop(""))).toBe("icmp br | br | phi add icmp br | br | ret");
  });

  it("licm keeps an updated location in a register", () => {
    expect(shapeAfter("loop-rotate,licm", loop(update))).toBe(
      "icmp br | load br | phi phi add add icmp br | store br | ret",
    );
  });

  it.for([
    ["the loop may not run", "licm", update],
    ["a call may throw", "loop-rotate,licm", `${update}\ncall void @g()`],
    ["the store is volatile", "loop-rotate,licm", update.replace("store", "store volatile")],
  ])("licm leaves the store in the loop when %s", ([, pipeline, body]) => {
    expect(shapeAfter(pipeline, loop(body))).toMatch(/load add store/);
  });

  it("licm hoists a division only once it is certain to run", () => {
    const ir = loop("%d = sdiv i32 7, %n\nstore volatile i32 %d, ptr %q");
    expect(shapeAfter("licm", ir)).toContain("sdiv store");
    expect(shapeAfter("loop-rotate,licm", ir)).toContain("| sdiv br |");
  });

  it("indvars computes the last value, decides a comparison and widens the counter", () => {
    const body = `%negative = icmp slt i32 %i, 0
      %wide = sext i32 %i to i64
      %at = getelementptr i8, ptr %q, i64 %wide
      store i1 %negative, ptr %at`;
    const text = transform(loop(body, "%i"), "indvars");
    expect(text).toMatch(/phi i64[\s\S]*store i1 false[\s\S]*end:[\s\S]*smax/);
    expect(text).not.toContain("sext");
  });
});

describe("indvars", () => {
  it.for([
    ["i32 %step", true],
    ["i32 noundef %step", false],
  ] as const)("does not let the poison of a step that is never taken into a final value: %s", ([step, freezes]) => {
    const ir = `define i32 @f(i32 noundef %n, ${step}) {
        br label %head
      head:
        %i = phi i32 [0, %0], [%next, %head]
        %sum = phi i32 [7, %0], [%more, %head]
        %next = add i32 %i, 1
        %more = add i32 %sum, %step
        %done = icmp eq i32 %i, %n
        br i1 %done, label %end, label %head
      end:
        ret i32 %sum
      }`;
    const output = transform(ir, "indvars");
    expect(output).toContain(" mul ");
    expect(output.includes("freeze i32 %step")).toBe(freezes);
  });
});

describe("adce", () => {
  const diamond = (effect: string) => `define void @f(i1 %a, i1 %b, ptr %p) {
      br i1 %a, label %left, label %right
    left:
      br i1 %b, label %shared, label %end
    right:
      br label %shared
    shared:
      ${effect}
      br label %end
    end:
      ret void
    }`;
  it("keeps the branches that decide whether a join with an effect is reached, and no others", () => {
    expect(transform(diamond("store i32 0, ptr %p"), "adce").match(/br i1/g)).toHaveLength(2);
    expect(transform(diamond("%v = load i32, ptr %p"), "adce")).not.toMatch(/br i1|load/);
  });
});

it.for([
  ["", "threadlocal.address br | store call br"],
  ["presplitcoroutine", "br | threadlocal.address store call br"],
])("licm finds a thread's variable once, except in a coroutine: %j", ([attribute, shape]) => {
  const ir = `@own = thread_local global i32 0
    declare ptr @llvm.threadlocal.address.p0(ptr) speculatable memory(none) nounwind willreturn
    declare void @suspend()
    define void @f() ${attribute} {
      br label %head
    head:
      %p = call ptr @llvm.threadlocal.address.p0(ptr @own)
      store i32 1, ptr %p
      call void @suspend()
      br label %head
    }`;
  expect(shapeAfter("licm", ir)).toBe(shape);
});
