/** An exit status, or the signal that ended a program which we stand in for. */
export type ExitStatus = number | NodeJS.Signals;

export interface CommandEntry {
  readonly name: string;
  readonly summary: string;
  /** Loads the command's code only now, so that each command starts quickly. */
  run(args: readonly string[]): Promise<ExitStatus>;
}

export const commands: readonly CommandEntry[] = [
  {
    name: "cc",
    summary: "compile C as clang does, with faster loops",
    run: async (args) => (await import("./commands/cc.ts")).cc(args),
  },
  {
    name: "c++",
    summary: "the same, as clang++",
    run: async (args) => (await import("./commands/cc.ts")).cc(["--driver-mode=g++", ...args]),
  },
  {
    name: "flang",
    summary: "compile Fortran as flang does, with faster loops",
    run: async (args) => (await import("./commands/cc.ts")).flang(args),
  },
  {
    name: "rustc",
    summary: "compile Rust as rustc does, with faster loops",
    run: async (args) => (await import("./commands/rustc.ts")).rustc(args),
  },
  {
    name: "explain",
    summary: "say what becomes of each loop nest, and why",
    run: async (args) => (await import("./commands/explain.ts")).explain(args),
  },
  {
    name: "tune",
    summary: "run a workload, and say what each nest takes and gains",
    run: async (args) => (await import("./commands/tune.ts")).tune(args),
  },
  {
    name: "build",
    summary: "compile a JavaScript module's kernels ahead of time",
    run: async (args) => (await import("./commands/build.ts")).build(args),
  },
  {
    name: "view",
    summary: "draw a function's control flow, dominators or regions",
    run: async (args) => (await import("./commands/view.ts")).view(args),
  },
  {
    name: "opt",
    summary: "run passes over LLVM IR, as LLVM's opt does",
    run: async (args) => (await import("./commands/opt.ts")).opt(args),
  },
  {
    name: "run",
    summary: "run a program as WebAssembly, from LLVM IR or C",
    run: async (args) => (await import("./commands/run.ts")).run(args),
  },
  {
    name: "ast",
    summary: "print the loops of a schedule tree as C",
    run: async (args) => (await import("./commands/ast.ts")).ast(args),
  },
];
