import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { unoptimisedIR } from "../../src/toolchain/unoptimised-ir.ts";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, scratchFolder } from "../helpers/oracles.ts";

const FILES = {
  "work.f90": `module work
contains
  subroutine multiply(n, c, a, b)
    real(8) :: c(n, n), a(n, n), b(n, n)
    do j = 1, n; do i = 1, n; do k = 1, n
      c(i, j) = c(i, j) + a(i, k) * b(k, j)
    end do; end do; end do
  end subroutine
end module
`,
  "main.F90": `use work
real(8) :: a(99, 99), c(99, 99) = 0
a = reshape([(1d0 / i, i = 1, 99 * 99)], shape(a))
call multiply(99, c, a, a)
print '(z16)', sum(transfer(c, 0_8, size(c)) / 16384)
end
`,
  "broken.f90": "implicit none\nx = 1\nend\n",
  "CMakeLists.txt":
    "cmake_minimum_required(VERSION 3.24)\nproject(app Fortran)\nadd_executable(app main.F90 work.f90)\n",
};

describeWith(["flang-22", "cmake"], "loopwright flang", () => {
  const scratch = scratchFolder();
  const lwflang = join(dirname(loopwright), "lwflang.cjs");
  const project = () => projectIn(scratch, FILES, { LOOPWRIGHT_FLANG: "flang-22" });
  const words = (line) => line.split(" ");

  it("builds a program of modules, with flang's bits, directly and under CMake", () => {
    const { succeed, temporaryFiles } = project();
    succeed(words("flang-22 -O2 work.f90 main.F90 -o plain"));
    const expected = succeed(["./plain"]).stdout;
    const { stderr } = succeed([
      lwflang,
      ...words("-O2 -lw-fatal-errors -lw-parallel -Rpass=loopwright work.f90 main.F90"),
    ]);
    expect(stderr).toMatch(/^work.f90:5:\d+: remark: loop nest optimised/);
    expect(stderr).not.toContain("BISECT");
    expect(succeed(["./a.out"]).stdout).toBe(expected);
    expect(temporaryFiles()).toEqual([]);
    const env = { FC: lwflang, FFLAGS: "-O2 -Rpass=loopwright" };
    expect(succeed(words("cmake -B build"), { env }).stdout).toContain("identification is LLVMFlang 22");
    expect(succeed(words("cmake --build build")).stderr).toContain("loop nest optimised");
    expect(succeed(["build/app"]).stdout).toBe(expected);
  });

  it.each(["-O2 -c broken.f90", "-O2 -E main.F90", "-O2 -lw-skip=_QMworkPmultiply -S -o - work.f90"])(
    "is flang for %s",
    (line) => {
      const { attempt } = project();
      expect(attempt([lwflang, ...words(line)])).toEqual(attempt(words(`flang-22 ${line.replace(/-lw-\S* /, "")}`)));
    },
  );

  it("gives a file's unoptimised IR, with its names, and leaves no module file", async () => {
    const { folder, read } = project();
    const [{ ir }] = await unoptimisedIR(["-J", folder, join(folder, "work.f90")]);
    expect(ir.toString()).toMatch(/alloca i32.*DILocalVariable\(name: "k"/s);
    expect(() => read("work.mod")).toThrow("ENOENT");
  });
});
