import { expect, it } from "vitest";
import { pointerBase, printScev } from "../../src/analysis/index.ts";
import { analyseText } from "./helpers.ts";

/** An unrotated loop named `name` over `%name.i`, entered from the block before it. */
function loop(name, { from = "0", test = "slt", to = "%n", step = "add nsw i32 %I, 1", phis = "", body = "" } = {}) {
  const i = `%${name}.i`;
  return `br label %${name}.pre
    ${name}.pre: br label %${name}
    ${name}:
      ${i} = phi i32 [${from}, %${name}.pre], [%${name}.next, %${name}.latch]
      ${phis}
      %${name}.c = icmp ${test} i32 ${i}, ${to}
      br i1 %${name}.c, label %${name}.body, label %${name}.exit
    ${name}.body: ${body}
      br label %${name}.latch
    ${name}.latch:
      %${name}.next = ${step.replace("%I", i)}
      br label %${name}
    ${name}.exit:\n`;
}

function study(body) {
  const analyses = analyseText(`define void @f(i32 %n, i32 %m, ptr %a, ptr %end) {\nentry:\n${body}\nret void\n}`);
  const { se, named, loops } = analyses;
  const count = (header) => {
    const exact = se.backedgeTakenCount(loops.loopOf(named[header]));
    return exact && printScev(se, exact);
  };
  return { ...analyses, count, form: (name) => printScev(se, se.get(named[name])) };
}

it("carries a flat int subscript into 64 bits", () => {
  const body = (flag) => `%row = mul ${flag} i32 %y.i, %m
    %index = add ${flag} i32 %row, %x.i
    %wide = sext i32 %index to i64
    %p = getelementptr inbounds double, ptr %a, i64 %wide`;
  const nest = (flag) => study(loop("y", { body: loop("x", { to: "%m", body: body(flag) }) }));
  const { form, se, named } = nest("nsw");
  expect(form("p")).toBe("{{%a,+,(8 * (sext i32 %m to i64))}<%y>,+,8}<%x>");
  expect(pointerBase(se.get(named.p)).value).toBe(named.a);
  expect(nest("").form("wide")).toBe("(sext i32 {{0,+,%m}<%y>,+,1}<%x> to i64)");
});

it("does not lend one instruction's nsw to an equal one without", () => {
  const { form } = study(`%safe = add nsw i32 %n, 1\n%wraps = add i32 %n, 1
    %x = sext i32 %safe to i64\n%y = sext i32 %wraps to i64`);
  expect([form("x"), form("y")]).toEqual(["(1 + (sext i32 %n to i64))", "(sext i32 (1 + %n) to i64)"]);
});

it.each([
  [{}, "(0 smax %n)"],
  [{ test: "ult", step: "add i32 %I, 1" }, "%n"],
  [{ from: "1", test: "sle" }, "(0 smax %n)"],
  [{ test: "sle", step: "add i32 %I, 1" }, null],
  [{ step: "add nsw i32 %I, 4" }, "((3 + (0 smax %n)) /u 4)"],
  [{ step: "add i32 %I, 4" }, null],
  [{ from: "%n", test: "sgt", to: "0", step: "add nsw i32 %I, -1" }, "(0 smax %n)"],
  [{ from: "%m", test: "ne" }, "(%n + (-1 * %m))"],
  [{ from: "3", to: "100", step: "add i32 %I, 7" }, "14"],
  [{ test: "ne", to: "7", step: "add i32 %I, 2" }, null],
])("counts the loop %j", (options, expected) => {
  expect(study(loop("l", options)).count("l")).toBe(expected);
});

it("uses the guard of a rotated loop", () => {
  const { count, se, named } = study(`%guard = icmp sgt i32 %n, 0
    br i1 %guard, label %l, label %done
    l: %i = phi i32 [0, %entry], [%next, %l]
      %next = add nsw i32 %i, 1
      %c = icmp slt i32 %next, %n
      br i1 %c, label %l, label %done
    done:`);
  expect(count("l")).toBe("(-1 + %n)");
  const [zero, n] = [se.constant(named.n.type, 0), se.get(named.n)];
  expect([named.l, named.done].map((block) => se.isKnownPredicate("ne", zero, n, block))).toEqual([true, false]);
});

it("counts a loop between two pointers", () => {
  const { count } = study(`br label %l
    l: %p = phi ptr [%a, %entry], [%next, %l]
      %next = getelementptr inbounds float, ptr %p, i64 1
      %c = icmp ne ptr %next, %end
      br i1 %c, label %l, label %done
    done:`);
  expect(count("l")).toMatch(/^\(\(-4 \+ .*%end.* \/u 4\)$/);
});

it("follows a pointer and an index that walk through a nest", () => {
  const inner = loop("x", {
    to: "%m",
    phis: "%q = phi ptr [%p, %x.pre], [%q1, %x.latch]\n%k = phi i32 [%j, %x.pre], [%k1, %x.latch]",
    body: "%q1 = getelementptr inbounds float, ptr %q, i64 1\n%k1 = add nsw i32 %k, 1\n%wide = sext i32 %k to i64",
  });
  const phis = "%p = phi ptr [%a, %y.pre], [%q, %y.latch]\n%j = phi i32 [0, %y.pre], [%k, %y.latch]";
  const { form } = study(loop("y", { phis, body: inner }));
  expect(form("q")).toBe("{{%a,+,(4 * (0 smax (sext i32 %m to i64)))}<%y>,+,4}<%x>");
  expect(form("wide")).toBe("{{0,+,(0 smax (sext i32 %m to i64))}<%y>,+,1}<%x>");
});

it("sums a counter, and gives the value after the loop", () => {
  const phis = "%sum = phi i32 [0, %l.pre], [%more, %l.latch]";
  const { form, se, named } = study(loop("l", { to: "100", phis, body: "%more = add i32 %sum, %l.i" }));
  expect(form("sum")).toBe("{0,+,0,+,1}<%l>");
  expect(se.atScope(se.get(named.sum), null).value).toBe(4950n);
  expect(se.range(se.get(named["l.i"]), "signed")).toEqual({ min: 0n, max: 100n });
});

it("computes afresh after forget", () => {
  const { se, named, count } = study(loop("l"));
  expect(count("l")).toBe("(0 smax %n)");
  named["l.c"].rhs = named.m;
  se.forget();
  expect(count("l")).toBe("(0 smax %m)");
});

it("takes long chains of instructions and of loops, and repeated squaring", () => {
  const chain = (length, line) =>
    `%v0 = add i32 %n, %m\n${Array.from({ length }, (_, i) => line(`%v${i + 1}`, `%v${i}`, i)).join("\n")}`;
  expect(study(chain(20_000, (next, last) => `${next} = add i32 ${last}, 1`)).form("v20000")).toBe("(20000 + %n + %m)");
  expect(study(chain(200, (next, last) => `${next} = mul i32 ${last}, ${last}`)).form("v200").length).toBeLessThan(
    5000,
  );
  const loops = chain(1000, (next, last, i) => `${loop(`l${i}`, { to: last })} ${next} = add i32 %l${i}.i, 1`);
  expect(study(loops).count("l999")).not.toBeNull();
});
