import { describe, expect, it } from "vitest";
import { functionAnalyses } from "../../src/pass/index.ts";
import { findIllegality } from "../../src/plan/legality.ts";
import type { Role } from "../../src/plan/piece.ts";
import { nest, PARALLEL, type Plan, SEQUENTIAL, sequenceOf } from "../../src/plan/plan.ts";
import { nominalPieces } from "../../src/plan/sizes.ts";
import { computeDependences } from "../../src/scop/dependences.ts";
import { findScops } from "../../src/scop/find.ts";
import { canonicaliseLoops } from "../../src/transforms/canonicalise.ts";
import { element, loop, moduleOf, PRODUCT, recurrence, X86 } from "./ir-nests.ts";

/** The coefficients of the input's counters that a new loop runs through, and how. */
type Level = [number[], Role];

const I = [1, 0];
const J = [0, 1];
const REDUCTION: Role = { kind: "plain", parallel: false, reduction: true };
const tile = (extra = {}): Role => ({ kind: "tile", size: 8, parallel: false, ...extra });
const jam = (parallel: boolean): Role => ({ kind: "jam", size: 4, parallel });
const lanes = (parallel: boolean): Role => ({ kind: "lanes", size: 4, register: 4, parallel });
const WINDOW: Role = { kind: "panel", size: 16, strip: 4 };

function modelOf(...body: string[]) {
  const fn = moduleOf(X86, ...body).lookup("nest");
  canonicaliseLoops(fn);
  const [scop] = findScops(fn, functionAnalyses(fn), { minimumDepth: 1 }).scops;
  const pieces = nominalPieces(scop);
  const dependences = computeDependences(scop);
  return { pieces, faultIn: (plan: Plan) => findIllegality(plan, dependences) };
}

function planOf(pieces, ...levels: Level[]) {
  return nest(
    pieces,
    levels.map(([counters, role]) => ({ role, axis: pieces.map(() => ({ shared: [0], counters })) })),
    (inside) => sequenceOf(inside.map((piece) => ({ kind: "leaf", piece }))),
  );
}

function faultOf(body: string, ...levels: Level[]) {
  const { pieces, faultIn } = modelOf(body);
  return faultIn(planOf(pieces, ...levels));
}

describe("the legality check", () => {
  const fromAbove = recurrence([-1, 0]);
  const fromUpperRight = recurrence([-1, 1]);
  const fromAboveAndLeft = recurrence([-1, 0], [0, -1]);
  const inOrder: Level[] = [
    [I, SEQUENTIAL],
    [J, SEQUENTIAL],
  ];

  it("allows an interchange only if no dependence then runs backwards", () => {
    expect(faultOf(fromAbove, ...inOrder.toReversed())).toBeUndefined();
    expect(faultOf(fromUpperRight, ...inOrder)).toBeUndefined();
    expect(faultOf(fromUpperRight, ...inOrder.toReversed())).toMatch(/runs backwards/);
  });

  it("rejects the reversal of a loop that carries a dependence", () => {
    expect(faultOf(fromAbove, [I, SEQUENTIAL], [[0, -1], SEQUENTIAL])).toBeUndefined();
    expect(faultOf(fromAbove, [[-1, 0], SEQUENTIAL], [J, SEQUENTIAL])).toMatch(/runs backwards/);
  });

  it.each([PARALLEL, jam(true), lanes(true)])("rejects a parallel $kind loop that carries one", (role) => {
    expect(faultOf(fromAbove, [J, role], [I, SEQUENTIAL])).toBeUndefined();
    expect(faultOf(fromAbove, [I, role], [J, SEQUENTIAL])).toMatch(/carried by a parallel loop/);
  });

  it("allows tiles across a diagonal dependence only once they are skewed", () => {
    expect(faultOf(fromUpperRight, [I, tile()], [J, tile()], ...inOrder)).toMatch(/runs backwards/);
    expect(faultOf(fromUpperRight, [I, tile()], [[1, 1], tile()], ...inOrder)).toBeUndefined();
  });

  it("rejects a wave of tiles that a dependence runs against", () => {
    const wave = (body) => faultOf(body, [I, tile({ size: 1, startsWave: true })], [J, tile()], ...inOrder);
    expect(wave(fromAboveAndLeft)).toBeUndefined();
    expect(wave(fromUpperRight)).toMatch(/runs against a wave/);
  });

  it.each([jam(false), lanes(false)])("lets dependent rows run as $kind only one behind the other", (role) => {
    expect(faultOf(fromAboveAndLeft, [I, role], [[1, 1], SEQUENTIAL])).toBeUndefined();
    expect(faultOf(fromUpperRight, [I, role], [J, SEQUENTIAL])).toMatch(/runs backwards/);
  });

  it("lets jammed copies of a statement depend on each other, but not its lanes", () => {
    expect(faultOf(fromAboveAndLeft, [I, jam(false)], [J, SEQUENTIAL])).toBeUndefined();
    expect(faultOf(fromAboveAndLeft, [I, lanes(false)], [J, SEQUENTIAL])).toMatch(/wrong order/);
    expect(faultOf(fromUpperRight, [I, lanes(false)], [[1, 1], SEQUENTIAL])).toMatch(/wrong order/);
  });

  it("takes a sum of floats for a reduction only if the program allows reassociation", () => {
    const levels: Level[] = [
      [[1, 0, 0], PARALLEL],
      [[0, 1, 0], PARALLEL],
      [[0, 0, 1], REDUCTION],
    ];
    expect(faultOf(PRODUCT, ...levels)).toMatch(/carried by a reduction loop/);
    expect(faultOf(PRODUCT.replace("fadd", "fadd fast"), ...levels)).toBeUndefined();
  });

  it("rejects a window that a dependence can cross", () => {
    expect(faultOf(fromAbove, [J, WINDOW], [I, SEQUENTIAL], [J, lanes(true)])).toBeUndefined();
    expect(faultOf(fromUpperRight, [J, WINDOW], [I, SEQUENTIAL], [J, lanes(true)])).toMatch(/edge of a panel tile/);
  });

  it("rejects the packing of a load that a store in the window feeds", () => {
    const { pieces, faultIn } = modelOf(fromAbove);
    const loads = pieces[0].statement.operations.filter(({ kind }) => kind === "load");
    const packed = [{ ...pieces[0], packed: loads.map(({ access }) => access) }];
    expect(faultIn(planOf(packed, [J, WINDOW], [I, SEQUENTIAL], [J, lanes(true)]))).toMatch(/packed load/);
  });

  it("rejects two nests in the wrong order, or fused too soon", () => {
    const { pieces, faultIn } = modelOf(
      loop("i", 0, "%n", element("x", "%a", 0, "%i"), "store float 1.0, ptr %x.at"),
      loop(
        "j",
        0,
        "%n",
        "%next = add nsw i64 %j, 1",
        element("y", "%a", 0, "%next"),
        element("z", "%b", 0, "%j"),
        "store float %y, ptr %z.at",
      ),
    );
    const apart = pieces.map((piece) => planOf([piece], [[1], PARALLEL]));
    expect(faultIn(sequenceOf(apart))).toBeUndefined();
    expect(faultIn(sequenceOf(apart.toReversed()))).toMatch(/wrong order/);
    expect(faultIn(planOf(pieces, [[1], SEQUENTIAL]))).toMatch(/runs backwards/);
  });
});
