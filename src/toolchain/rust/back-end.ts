/** Stable rustc reads no IR, so a clang of the same LLVM turns the rewritten crate into an object. */
import { CLANG, compilersOf, llvmVersionOf } from "../find-compiler.ts";
import { STACK_USAGE_FLAG } from "../stack-usage.ts";
import type { Outcome, Workspace } from "../workspace.ts";
import type { RustcCommandLine } from "./command-line.ts";

/** Those on which clang and rustc agree in all that the IR does not state. */
const TARGETS = /^(x86_64|aarch64|arm64)-\w+-(linux-(gnu|musl)|freebsd|darwin|macosx)[\d.]*$/;

/** What takes the place of rustc's object. An rlib may hold bitcode too, or nothing else, for LTO. */
export type ObjectKind = "code" | "bitcode" | "both";

const targetOf = (ir: Buffer): string => /^target triple = "(.*)"$/m.exec(ir.toString("latin1", 0, 4096))?.[1] ?? "";

export const isSupportedTarget = (ir: Buffer): boolean => TARGETS.test(targetOf(ir));

/** A newer clang reads rustc's text, but rustc could not read that clang's bitcode. */
export function clangFor(version: number, kind: ObjectKind): string | undefined {
  const clangs = compilersOf(CLANG).map((path) => ({ path, lead: llvmVersionOf(path) - version }));
  const suitable = clangs.filter(({ lead }) => lead === 0 || (lead > 0 && kind === "code"));
  return suitable.sort((a, b) => a.lead - b.lead)[0]?.path;
}

export class BackEnd {
  constructor(
    readonly clang: string,
    private readonly kind: ObjectKind,
    private readonly command: RustcCommandLine,
    private readonly workspace: Workspace,
  ) {}

  /** The sizes of its frames go to the file `usage`. */
  async compile(ir: Buffer, output: string, usage: string): Promise<Outcome> {
    const measuring = ["-Xclang", STACK_USAGE_FLAG, "-Xclang", usage];
    if (this.kind === "code") return this.run(ir, output, measuring);
    const bitcode = this.kind === "both" ? this.workspace.newPath("bc") : output;
    const outcome = await this.run(ir, bitcode, ["-flto=thin"]);
    if (outcome.status !== 0) return outcome;
    if (this.kind === "bitcode") return this.run(ir, this.workspace.newPath("o"), measuring);
    const section = targetOf(ir).includes("-apple-") ? "__LLVM,__bitcode" : '.llvmbc,"e"';
    const lines = [`.section ${section}`, `.incbin ${JSON.stringify(bitcode)}`, ".text"];
    const escaped = (line: string): string => line.replaceAll("\\", "\\5C").replaceAll('"', "\\22");
    const embedding = lines.map((line) => `module asm "${escaped(line)}"\n`).join("");
    return this.run(Buffer.concat([ir, Buffer.from(embedding)]), output, measuring);
  }

  private run(ir: Buffer, output: string, flags: readonly string[]): Promise<Outcome> {
    const { command } = this;
    const isStatic = command.value("-C relocation-model") === "static";
    const args = [
      ...["-x", "ir", "-", "-c", "-w", "-o", output, `--target=${targetOf(ir)}`, `-O${command.value("-C opt-level")}`],
      // As rustc sets its back end up.
      ...[isStatic ? "-fno-pic" : "-fPIC", "-ffunction-sections", "-fdata-sections", "-fno-addrsig"],
      ...["-Xclang", "-fmerge-functions", "-mllvm", "-trap-unreachable", "-mllvm", "-no-trap-after-noreturn"],
      ...(command.isOn("-C no-vectorize-loops") ? ["-fno-vectorize"] : []),
      ...(command.isOn("-C no-vectorize-slp") ? ["-fno-slp-vectorize"] : []),
      ...flags,
    ];
    return this.workspace.run(this.clang, args, { input: ir });
  }
}
