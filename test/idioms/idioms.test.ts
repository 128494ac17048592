import { join } from "node:path";
import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, root, scratchFolder } from "../helpers/oracles.ts";

const source = (name) => join(root, "test/idioms", name);

/** Builds the program both ways, and gives the names of the nests that ran no fast version, for each list of arguments. */
function slowNests(compiler, command, flags, runs) {
  const { succeed } = projectIn(scratch);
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
});

describeWith(["flang-22"], "Fortran's idioms", () => {
  it("are optimised, with flang's bits at any stride", () => {
    const flags = ["-O2", "-ffp-contract=off", source("kernels.f90"), source("idioms.f90")];
    const [slow] = slowNests("flang-22", "flang", flags, ["131", "131 2", "67 -1", "1", "0"]);
    expect(slow.filter((name) => name !== "whole_arrays")).toEqual([]);
  });
});
