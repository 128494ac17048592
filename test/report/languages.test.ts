import { describe, expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";

const scratch = scratchFolder();
const explain = (project, ...args) => project.succeed([process.execPath, loopwright, "explain", ...args]).stdout;
const nestsOf = (files, ...flags) =>
  JSON.parse(explain(projectIn(scratch, files), "--json", ...flags, Object.keys(files)[0])).nests;

describe("explain on JavaScript and TypeScript", () => {
  const SUMS = "for (let x = 0; x < n; x++) for (let y = 0; y < n; y++) out[x] += grid[y * n + x] * GAIN;";

  it("agrees with kernel() on for...of and on what is in scope", () => {
    const source = `import { kernel } from ${JSON.stringify(new URL("index.js", `file://${loopwright}`).href)};
const GAIN = 2;
const hidden = kernel((out, grid, n) => { ${SUMS} }, { strict: true });
const scoped = kernel((out, grid, n) => { ${SUMS} }, { scope: () => ({ GAIN }), strict: true });
function total(out, rows) { for (const row of rows) for (let x = 0; x < out.length; x++) out[x] += row[x]; }
const visits = kernel(total, { strict: true });
const ones = (n) => new Float64Array(n).fill(1);
const compiles = (run) => { try { run(); return true; } catch { return false; } };
console.log(JSON.stringify([hidden, scoped].map((f) => compiles(() => f(ones(9), ones(81), 9))).concat(compiles(() => visits(ones(9), [ones(9)])))));
`;
    const compiled = JSON.parse(projectIn(scratch, { "k.mjs": source }).succeed([process.execPath, "k.mjs"]).stdout);
    const nests = nestsOf({ "k.mjs": source });
    expect(compiled).toEqual([false, true, true]);
    expect(nests.map(({ code }) => code !== "not-a-kernel")).toEqual(compiled);
    expect(nests.map((nest) => nest.function)).toEqual(["hidden", "scoped", "total"]);
    expect(nests[2].guessedTypes).toEqual({ out: "Float64Array", rows: "Float64Array[]" });
  });

  it("takes types from annotations and helpers from imports, and says in every form what it guessed", () => {
    const files = {
      "Grid.TS": `import { GAIN, noisy } from "./gain.ts";
export function sums(out: Float32Array, grid, n: number): void {
  "use kernel";
  ${SUMS}
}
export class Grid {
  add(other: Int32Array): void { for (let i = 0; i < this.size; i++) this.cells[i] += noisy(other[i]); }
}
`,
      "gain.ts": "export const GAIN: number = 2;\nexport const noisy = (x: number) =>\n  x + Math.random();\n",
    };
    const [sums, add] = nestsOf(files);
    expect(sums).toMatchObject({ status: "optimised", location: { line: 4, column: 3 } });
    expect(sums.guessedTypes).toEqual({ grid: "Float64Array" });
    expect(add.guessedTypes).toEqual({ "this.size": "integer", "this.cells": "Float64Array" });
    expect(add.cause).toMatchObject({ file: "gain.ts", line: 3 });
    const project = projectIn(scratch, files);
    for (const form of [[], ["--html", "-"]])
      expect(explain(project, "-lw-only=sums", ...form, "Grid.TS")).toMatch(
        /1 in functions.*Guessed types: grid: Float64Array/s,
      );
  });
});

describeWith(["flang-22"], "explain on Fortran", () => {
  it("keeps its counters and subscripts", () => {
    const source = `subroutine smooth(w, h, k, out, image, weights)
  integer, intent(in) :: w, h, k
  real(8), intent(out) :: out(w, -1:h)
  real(8), intent(in) :: image(w + k, h + k), weights(0:9, 10)
  integer :: x, y, dx
  real(8) :: s
  do y = 1, h
    do x = 2, w
      s = 0
      do dx = 1, k
        s = s + image(x + dx - 1, y) * weights(dx, 3)
      end do
      out(x, y - 1) = s
    end do
  end do
end subroutine
subroutine rows(sums, grid)
  real(8) :: sums(:), grid(:, :)
  integer :: i, j
  do i = 1, size(grid, 1)
    do j = 1, size(grid, 2)
      sums(i) = sums(i) + grid(i, j)
    end do
  end do
end subroutine
`;
    const [smooth, rows] = nestsOf({ "a.F90": source }, "-lw-process-unprofitable");
    expect(smooth.message).toContain("order y, x, dx");
    for (const part of ["image(x + dx - 1, y) * weights(dx, 3)", "out(x, y - 1) = s"])
      expect(smooth.loops).toContain(part);
    expect(rows.loops).toContain("sums(i) += grid(i, j)");
    expect(rows.loops).toContain("size(grid, 2)");
  });

  it("spells allocatable components, contiguous arrays, complex parts and do concurrent", () => {
    const source = `module m
  type field
    complex(8), allocatable :: u(:, :)
  end type
contains
  subroutine sums(f, out)
    type(field) :: f
    real(8), contiguous :: out(:, :)
    do concurrent (i = 1:size(out, 1), j = 1:size(out, 2))
      out(i, j) = f%u(i, j)%im
    end do
  end subroutine
end module
`;
    const [{ loops }] = nestsOf({ "a.f90": source }, "-lw-process-unprofitable");
    expect(loops).toContain("out(i, j) = f%u(i, j)%im");
    expect(loops).toContain("j <= size(out, 2)");
  });
});

describeWith(["rustc"], "explain on Rust", () => {
  it("keeps its counters and slices, and leaves out the library's loops", () => {
    const source = `pub fn sums(n: usize, out: &mut [f64], grid: &[f64]) {
    for x in 0..n {
        for y in 0..n {
            out[x] += grid[y * n + x];
        }
    }
}
pub fn hash(v: &[u64]) -> u64 { v.iter().fold(0, |h, x| h * 31 + x) }
`;
    const nests = nestsOf({ "a.rs": source });
    expect(nests.filter(({ location }) => location.file !== "a.rs")).toEqual([]);
    expect(nests[0].loops).toContain("out[x] += grid[y * n + x];");
    expect(nests[0].assumes.join()).toContain("grid.len() >= n * n");
  });

  it("spells fields, vectors and their rows, and the variables of closures", () => {
    const source = `pub struct Grid { side: usize, cells: Vec<f64> }
pub fn sums(out: &mut Vec<Vec<f64>>, g: &Grid, w: &[[f64; 64]; 64]) {
    for x in 0..g.side {
        for y in 0..x + 1 {
            out[x][y] = (0..64).map(|k| g.cells[k * g.side + y] * w[0][k]).sum();
        }
    }
}
`;
    const [{ loops, assumes }] = nestsOf({ "a.rs": source }, "-lw-process-unprofitable");
    for (const part of ["out[x][y] = ", "g.cells[k * g.side + y]", " w[0][k]"]) expect(loops).toContain(part);
    expect(assumes.join()).toContain("least(out[x].len())");
  });

  it("puts the nest of a collect at the closure", () => {
    const source = `pub fn sums(a: &[f64], n: usize) -> Vec<f64> {
    (0..n).map(|j| (0..n).map(|i| a[i * n + j]).sum()).collect()
}
`;
    const [nest] = nestsOf({ "a.rs": source }, "-lw-process-unprofitable");
    expect(nest).toMatchObject({ function: "sums::{closure#0}", location: { line: 2 } });
    expect(nest.loops).not.toMatch(/= (\w+); \w+ < \1;/);
  });
});
