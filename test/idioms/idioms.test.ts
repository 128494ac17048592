import { join } from "node:path";
import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, root, scratchFolder } from "../helpers/oracles.ts";

const source = (name) => join(root, "test/idioms", name);

/** Builds the program both ways, and gives the names of the nests that ran no fast version, for each list of arguments. */
function slowNests(compiler, command, flags, runs) {
  // The frames of a backtrace depend on what was inlined.
  const { succeed } = projectIn(scratch, {}, { RUST_BACKTRACE: "0" });
  succeed([compiler, ...flags, "-o", "plain"]);
  succeed([process.execPath, loopwright, command, ...flags, "-lw-fatal-errors", "-lw-count-runs=runs", "-o", "ours"]);
  return runs.map((args) => {
    const [plain, ours] = ["./plain", "./ours"].map((program) => {
      const { stdout, stderr } = succeed([program, ...args.split(" ")]);
      return {
        rows: stdout
          .trim()
          .split("\n")
          .map((line) => line.split(" ")),
        panics: stderr.replace(/ \(\d+\)/g, ""),
      };
    });
    const results = ({ rows, panics }) => [rows.map((row) => row.slice(0, 2)), panics];
    expect(results(ours), args).toEqual(results(plain));
    return ours.rows.filter(([, , count]) => count === "0").map(([name]) => name);
  });
}

const scratch = scratchFolder();

describeWith(["rustc", "clang-22"], "Rust's idioms", () => {
  it("are optimised, with rustc's bits and panics", () => {
    const [slow] = slowNests("rustc", "rustc", ["-O", source("idioms.rs")], ["131", "131 5", "1", "0"]);
    expect(slow).toEqual([]);
  });

  it("are found where rustc has inlined none of their iterators", () => {
    const command = [
      process.execPath,
      loopwright,
      "explain",
      "--json",
      join(root, "bench/kernels/rust/matmul-iter.rs"),
    ];
    const { nests } = JSON.parse(projectIn(scratch).succeed(command).stdout);
    expect(nests.find(({ function: name }) => name.endsWith("kernel")).status).toBe("optimised");
  });
});

describeWith(["flang-22"], "Fortran's idioms", () => {
  it("are optimised, with flang's bits at any stride", () => {
    const flags = ["-O2", "-ffp-contract=off", source("kernels.f90"), source("idioms.f90")];
    const [slow] = slowNests("flang-22", "flang", flags, ["131", "131 2", "67 -1", "1", "0"]);
    expect(slow.filter((name) => name !== "whole_arrays")).toEqual([]);
  });

  it("are explained by the names of a common block's members, and not said to be gone", () => {
    const text = `subroutine steps(m)
      common /work/ alpha, a(90, 90), b(90, 90), c(90, 90), n
      do l = 1, m
        call progress(l)
        do i = 1, n; do j = 1, n; do k = 1, n
          c(i, j) = c(i, j) + alpha * a(i, k) * b(k, j)
        end do; end do; end do
      end do
    end`;
    const { succeed } = projectIn(scratch, { "steps.f90": text });
    const { stdout } = succeed([process.execPath, loopwright, "explain", "-O2", "steps.f90"]);
    expect(stdout).toMatch(/c\(i, j\) .*alpha.* b\(k, j\)/);
    expect(stdout).toContain("c does not alias");
    expect(stdout).not.toContain("no loop is left");
  });

  it("are explained with the subscripts of a section that starts outside the nest", () => {
    const text = `subroutine update(a, b, m)
      real(8) :: a(:, :), b(:, :)
      do l = 1, m
        call progress(l + 0)
        b(l+1:m, 1) = b(l+1:m, l)
        do j = 1, m; do k = 1, m
          b(l+1:m, j) = b(l+1:m, j) - a(l+1:m, k) * a(k, j)
        end do; end do
      end do
    end`;
    const { succeed } = projectIn(scratch, { "update.f90": text });
    const { stdout } = succeed([process.execPath, loopwright, "explain", "-O2", "update.f90"]);
    expect(stdout).toContain("b(i + l, j) -=");
    expect(stdout).toContain("b does not alias a");
    expect(stdout).not.toContain("at_byte");
  });
});

it("keeps the type tag of a descriptor whose copy is taken apart", () => {
  const ir = `define i64 @f(ptr %p) {
    %copy = alloca { ptr, i64 }
    call void @llvm.memcpy.p0.p0.i32(ptr %copy, ptr %p, i32 16, i1 false), !tbaa !0
    %field = getelementptr { ptr, i64 }, ptr %copy, i32 0, i32 1
    %size = load i64, ptr %field
    ret i64 %size
  }
  !0 = !{!1, !1, i64 0}  !1 = !{!"descriptor member", !2, i64 0}  !2 = !{!"root"}`;
  const { stdout } = projectIn(scratch).succeed([process.execPath, loopwright, "opt", "-passes=sroa"], { input: ir });
  expect(stdout).toMatch(/load i64, .*!tbaa/);
});
