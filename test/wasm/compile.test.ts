import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  compile,
  emitWasm,
  f64,
  functionType,
  IRBuilder,
  i32,
  LocatedError,
  Module,
  parseModule,
  printModule,
  ptr,
  targetWasm,
} from "../../src/index.ts";
import { Heap } from "../../src/wasm/host/heap.ts";
import { moduleOf } from "./support.ts";

const wasmModule = (ir: string) => targetWasm(moduleOf(ir));
const exportsOf = (ir: string, options = {}) => compile(wasmModule(ir), options).exports;

describe("compile", () => {
  it("runs a function from the builder on memory that the host fills", () => {
    const module = targetWasm(new Module());
    const fn = module.addFunction("at", functionType(f64, [ptr, i32]));
    const builder = new IRBuilder(fn.addBlock());
    builder.ret(builder.load(f64, builder.gep(f64, fn.args[0], [fn.args[1]])));
    const { exports, memory, allocate } = compile(module);
    const address = allocate(1 << 24);
    new Float64Array(memory.buffer, address, 3).set([1.5, 2.5, 3.5]);
    expect(exports.at(address, 2)).toBe(3.5);
    expect(() => allocate(2 ** 32)).toThrow(RangeError);
  });

  it("leaves the module as it was", () => {
    const module = wasmModule(
      "define i32 @f(i32 %x) {\n%s = alloca i32\nstore i32 %x, ptr %s\n%y = load i32, ptr %s\nret i32 %y\n}",
    );
    const before = printModule(module);
    expect(compile(module).exports.f(4)).toBe(4);
    expect(printModule(module)).toBe(before);
  });

  it("passes narrow integers, 64-bit ones and structs", () => {
    const { negative, widen, pair } = exportsOf(`
      define signext i8 @negative(i8 %x) { %y = sub i8 0, %x  ret i8 %y }
      define i64 @widen(i16 %x) { %y = zext i16 %x to i64  ret i64 %y }
      define { i32, double } @pair(i32 %x) { %p = insertvalue { i32, double } { i32 0, double 0.5 }, i32 %x, 0  ret { i32, double } %p }`);
    expect([negative(5), widen(-1), pair(3)]).toEqual([-5, 65535n, [3, 0.5]]);
  });

  it("takes declarations from the host, and names those that are missing", () => {
    const ir = `declare double @scale(double)  declare i32 @unused()
      define double @f(double %x) { %e = call double @llvm.exp.f64(double %x)  %y = call double @scale(double %e)  ret double %y }`;
    expect(exportsOf(ir, { imports: { scale: (x) => 2 * x } }).f(1)).toBe(2 * Math.E);
    expect(() => exportsOf(ir)).toThrow("nothing defines @scale, which");
  });

  it("lays out globals that refer to one another and to functions", () => {
    const { exports, memory, addressOf } = compile(
      wasmModule(`
      @numbers = global [3 x i16] [i16 1, i16 -2, i16 3]
      @entry = internal constant { ptr, ptr } { ptr getelementptr (i16, ptr @numbers, i32 1), ptr @twice }
      define internal i16 @twice(ptr %p) { %x = load i16, ptr %p  %y = shl i16 %x, 1  store i16 %y, ptr %p  ret i16 %y }
      define void @f() {
        %p = load volatile ptr, ptr @entry
        %fn = load volatile ptr, ptr getelementptr (i8, ptr @entry, i32 4)
        call i16 %fn(ptr %p)
        ret void
      }`),
    );
    exports.f();
    expect([...new Int16Array(memory.buffer, addressOf("numbers"), 3)]).toEqual([1, -4, 3]);
    expect(Object.keys(exports)).toEqual(["f"]);
  });

  it("traps when the stack is full, and has all of it again afterwards", () => {
    const ir = `define void @deep(i32 %n) {
        %room = alloca [1000 x i8]
        store volatile i8 1, ptr %room
        %more = icmp ne i32 %n, 0
        br i1 %more, label %again, label %done
      again:
        %less = sub i32 %n, 1
        call void @deep(i32 %less)
        br label %done
      done:
        ret void
      }`;
    const { deep } = exportsOf(ir, { stackBytes: 100_000 });
    expect(() => deep(100)).toThrow(WebAssembly.RuntimeError);
    expect(() => deep(95)).not.toThrow();
  });

  it("does not touch the addresses of lanes that are masked off", () => {
    const { f } = exportsOf(`define i32 @f(ptr %p, i1 %on) {
      %mask = insertelement <8 x i1> zeroinitializer, i1 %on, i32 5
      %v = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr align 4 %p, <8 x i1> %mask, <8 x i32> splat (i32 9))
      call void @llvm.masked.store.v8i32.p0(<8 x i32> %v, ptr align 4 %p, <8 x i1> %mask)
      %x = extractelement <8 x i32> %v, i32 5
      ret i32 %x
    }`);
    expect(f(-4096, 0)).toBe(9);
    expect(() => f(-4096, 1)).toThrow(WebAssembly.RuntimeError);
  });

  it("keeps a load before the store that follows it", () => {
    const { exports, allocate } = compile(
      wasmModule(`define <2 x double> @inner(ptr %p) {
        %old = load double, ptr %p
        store double 7.0, ptr %p
        %v = insertelement <2 x double> poison, double %old, i32 0
        ret <2 x double> %v
      }
      define double @f(ptr %p) { %v = call <2 x double> @inner(ptr %p)  %x = extractelement <2 x double> %v, i32 0  ret double %x }`),
    );
    const address = allocate(8);
    expect([exports.f(address), exports.f(address)]).toEqual([0, 7]);
  });

  it("handles chains of 20,000 blocks and instructions", () => {
    const steps = Array.from(
      { length: 20_000 },
      (_, n) => `%v${n + 1} = add i32 %v${n}, %v0\n${n % 2 && n < 10_000 ? `br label %b${n}\nb${n}:` : ""}`,
    );
    expect(exportsOf(`define i32 @f(i32 %v0) {\n${steps.join("\n")}\nret i32 %v20000\n}`).f(2)).toBe(40_002);
  });

  it.for([
    ["%y = fadd x86_fp80 0xK00000000000000000000, undef\n store x86_fp80 %y, ptr %p", "the type x86_fp80"],
    ["%y = load i256, ptr %p\n store volatile i256 %y, ptr %p", "the type i256"],
    ['call void asm sideeffect "nop", ""()', "inline assembly"],
    ["%y = call i64 @llvm.readcyclecounter()\n store i64 %y, ptr %p", "the intrinsic llvm.readcyclecounter"],
    ["store i32 1, ptr @elsewhere", "@elsewhere"],
  ])("names what it cannot lower, and where: %s", ([body, name]) => {
    const module = parseModule(`@elsewhere = external global i32\ndefine void @f(ptr %p) {\n ${body}\n ret void\n}`, {
      file: "a.ll",
    });
    expect(() => emitWasm(module)).toThrow(LocatedError);
    expect(() => emitWasm(module)).toThrow(new RegExp(`^a.ll:[34]:.*cannot lower.* ${name}.*\\(in @f\\)`));
  });
});

describe("outlining", () => {
  const nest = `declare void @probe(i32)
    define i32 @f(i32 %n) {
    entry:
      br label %outer
    outer:
      %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
      %s = phi i32 [ 0, %entry ], [ %t1, %latch ]
      br label %inner
    inner:
      %j = phi i32 [ 0, %outer ], [ %j1, %inner ]
      %t = phi i32 [ %s, %outer ], [ %t1, %inner ]
      %t1 = add i32 %t, %i
      %j1 = add i32 %j, 1
      %more = icmp slt i32 %j1, %n
      br i1 %more, label %inner, label %latch
    latch:
      call void @probe(i32 %i)
      %i1 = add i32 %i, 1
      %again = icmp slt i32 %i1, %n
      br i1 %again, label %outer, label %done
    done:
      ret i32 %t1
    }`;

  it("runs a nest in a function of its own, which resumes where it stopped", () => {
    const callers = new Set();
    const rows: number[] = [];
    const probe = (row) => {
      rows.push(row);
      callers.add(/at (\S+) \(wasm:/.exec(new Error().stack)?.[1]);
    };
    expect(exportsOf(nest, { imports: { probe } }).f(100)).toBe(495_000);
    expect(rows).toEqual([...new Array(100).keys()]);
    expect([...callers]).toEqual(["f.loop1"]);
  });
});

describe("the heap", () => {
  it("hands out disjoint, aligned blocks and reuses what is freed", () => {
    const request = fc.record({
      size: fc.nat(5000),
      align: fc.constantFrom(16, 64, 4096),
      victim: fc.option(fc.nat()),
    });
    fc.assert(
      fc.property(fc.array(request, { maxLength: 60 }), (requests) => {
        const memory = new WebAssembly.Memory({ initial: 1 });
        const heap = new Heap(memory, 1024);
        const live: [number, number][] = [];
        for (const { size, align, victim } of requests) {
          const address = heap.allocate(size, align);
          expect(address % align).toBe(0);
          expect(address + size + 16).toBeLessThanOrEqual(memory.buffer.byteLength);
          expect(live.filter(([start, end]) => start < address + size && address < end)).toEqual([]);
          live.push([address, address + size]);
          if (victim !== null) heap.release(live.splice(victim % live.length, 1)[0][0]);
        }
      }),
      { seed: 1 },
    );
    const memory = new WebAssembly.Memory({ initial: 1 });
    const heap = new Heap(memory, 1024);
    for (let size = 1000; size < 15_000; size++)
      for (const address of [heap.allocate(size), heap.allocate(size)]) heap.release(address);
    expect(memory.buffer.byteLength).toBe(65536);
  });
});

describe("a module of very many variables", () => {
  const variables = (linkage) =>
    parseModule(
      Array.from({ length: 100_001 }, (_, at) => `@v${at} = ${linkage} global ptr @v${(at + 1) % 100_001}`).join("\n"),
    );

  it("has few enough segments", () => {
    const module = variables("internal");
    module.getGlobal("v0").linkage = "external";
    expect(WebAssembly.validate(emitWasm(module))).toBe(true);
  });

  it("cannot export them all", () => expect(() => emitWasm(variables(""))).toThrow(/exports, and 100000 is the limit/));
});
