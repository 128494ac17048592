/**
 * Runs a command line of rustc with our own step between its front end and LLVM's optimiser.
 *
 * A first run gives only the crate's IR. If no loop in it changes, as in most crates, plain rustc runs. Otherwise rustc
 * builds the crate unoptimised, and its object is replaced by clang's of the rewritten IR. Should any step of that
 * fail, plain rustc runs after all, so its diagnostics and its exit status need no imitation.
 */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Compilation, Rewriter, Rewriting } from "../compilation.ts";
import { openMPLinkFlags } from "../drive-clang.ts";
import { CLANG, findCompiler } from "../find-compiler.ts";
import { withinStack } from "../stack-usage.ts";
import { stderrHasColours, writeToStderr, writeToStdout } from "../streams.ts";
import { contentsOf, type Outcome, Workspace } from "../workspace.ts";
import { BackEnd, clangFor, isSupportedTarget, type ObjectKind } from "./back-end.ts";
import { RustcCommandLine } from "./command-line.ts";
import { interceptLinker, isArchive, replaceInArchive } from "./objects.ts";
import { Rustc, UNOPTIMISED } from "./rustc.ts";

/** The path of an output goes into the crate's hash, so that of the IR must be the same in every build. */
const IR_DESCRIPTOR = 47;
const IR_PATH = `/dev/fd/${IR_DESCRIPTOR}`;
/** A shell script can name no higher ones. */
const SHELL_DESCRIPTORS = [9, 8, 7];

export interface RustRewriter extends Rewriter {
  /** Flags in clang's form, which may ask for remarks. */
  readonly remarkFlags: readonly string[];
  /** The loops of `source` would gain, but there is no clang of this version. */
  lacksClang(source: string, version: number): void;
}

/** `program` is the rustc to run, if the caller has named it. */
export function driveRustc(
  program: string | undefined,
  args: readonly string[],
  rewriter: RustRewriter,
): Promise<Outcome["status"]> {
  const linking = rewriter.needsOpenMP ? openMPLinkFlags(findCompiler(CLANG), "") : [];
  const command = new RustcCommandLine([...args, ...linking.map((flag) => `-Clink-arg=${flag}`)]);
  return Workspace.use((workspace) => new RustcRun(new Rustc(workspace, program), command, workspace, rewriter).run());
}

class RustcRun {
  /** Our standard input, kept if it is the source. */
  private input: Buffer | undefined;
  private dialect = 0;
  /** What clang said, if it refused the rewritten module. */
  private refusal: string | undefined;

  constructor(
    private readonly rustc: Rustc,
    private readonly command: RustcCommandLine,
    private readonly workspace: Workspace,
    private readonly rewriter: RustRewriter,
  ) {}

  async run(): Promise<Outcome["status"]> {
    const { command } = this;
    if (command.isPlainBuild && command.isForSpeed && process.platform !== "win32" && (await this.optimise())) return 0;
    const { status } = await this.rustc.run(command.args, { input: this.input, passThrough: true });
    if (status === 0 && this.refusal !== undefined) this.rewriter.rejected(this.refusal, this.dialect);
    return status;
  }

  /** Says whether the crate has been built. */
  private async optimise(): Promise<boolean> {
    const { command, rustc, rewriter } = this;
    if (command.source === "-") this.input = Buffer.concat(await process.stdin.toArray());
    const { ir } = await rustc.frontEnd(command, [], this.input);
    if (ir === undefined || !isSupportedTarget(ir)) return false;
    this.dialect = (await rustc.llvmVersion()) ?? 0;
    const changed = await rewriter.rewrite(this.compilationOf(ir, rewriter.remarkFlags));
    if (changed === undefined) return false;
    const outputs = await this.outputs();
    const embeds = command.isOn("-C embed-bitcode", true) && outputs.some((path) => path.endsWith(".rlib"));
    const kind: ObjectKind = command.isOn("-C linker-plugin-lto") ? "bitcode" : embeds ? "both" : "code";
    const clang = clangFor(this.dialect, kind);
    if (clang === undefined) rewriter.lacksClang(command.source ?? "", this.dialect);
    // Under LTO the real build's IR has the other crates in it. And a procedural macro need not say the same twice.
    const rewrite = async (real: Buffer): Promise<Rewriting> =>
      (real.equals(ir) ? changed : await rewriter.rewrite(this.compilationOf(real, []))) ?? {
        ir: real,
        restrain: async () => undefined,
      };
    return clang !== undefined && this.build(new BackEnd(clang, kind, command, this.workspace), outputs, rewrite);
  }

  private compilationOf(ir: Buffer, args: readonly string[]): Compilation {
    const { command, dialect } = this;
    const irWithDebugInfo = async (): Promise<Buffer | undefined> =>
      (await this.rustc.frontEnd(command, ["-Cdebuginfo=2"], this.input)).ir;
    const { interruptibly } = this.workspace;
    const job = { program: "rustc", args };
    return {
      source: command.source ?? "",
      dialect,
      ir,
      isForSpeed: true,
      isMeasured: true,
      job,
      irWithDebugInfo,
      interruptibly,
    };
  }

  /** The paths of the libraries or the program. */
  private async outputs(): Promise<string[]> {
    const { command } = this;
    const stated = command.emitted.find((output) => output.startsWith("link="))?.slice("link=".length);
    if (stated !== undefined) return [stated];
    const { stdout } = await this.rustc.run([...command.args, "--print=file-names"], { input: this.input });
    const names = stdout.toString().trimEnd().split("\n");
    const output = command.value("-o");
    // With several outputs, -o only gives their folder and their stem.
    if (output !== undefined && command.emitted.filter((kind) => !kind.includes("=")).length === 1) return [output];
    return names.map((name) => join(output === undefined ? (command.value("--out-dir") ?? "") : dirname(output), name));
  }

  private async build(
    backEnd: BackEnd,
    outputs: readonly string[],
    rewrite: (ir: Buffer) => Promise<Rewriting>,
  ): Promise<boolean> {
    const { command, rustc, workspace } = this;
    const irFile = workspace.newNamelessFile();
    let object: Promise<Buffer | undefined> | undefined;
    const compile = async (): Promise<Buffer | undefined> => {
      const rewriting = await rewrite(contentsOf(irFile));
      const [path, usage] = [workspace.newPath("o"), workspace.newPath("su")];
      const { outcome } = await withinStack(rewriting, usage, (ir) => backEnd.compile(Buffer.from(ir), path, usage));
      if (outcome.status !== 0) this.refusal = outcome.stderr.toString();
      return outcome.status === 0 ? readFileSync(path) : undefined;
    };
    const replace = async (path: string): Promise<boolean> => {
      object ??= compile();
      const bytes = await object;
      if (bytes !== undefined) writeFileSync(path, bytes);
      return bytes !== undefined;
    };
    const socket = SHELL_DESCRIPTORS.filter((number) => !rustc.jobServer.includes(number))[0];
    const { flags, env, listen } = interceptLinker(command, workspace, socket, replace);
    const descriptors = new Map<number, number | typeof listen>([
      [IR_DESCRIPTOR, irFile],
      [socket, listen],
    ]);
    const outcome = await rustc.run([...this.unoptimisedArgs(), ...flags], { input: this.input, env, descriptors });
    if (outcome.status !== 0) return false;
    const crate = /^source_filename = "(.*)"$/m.exec(contentsOf(irFile).toString("utf8", 0, 4096))?.[1] ?? "";
    for (const archive of outputs.filter(isArchive))
      if (!(await replaceInArchive(archive, crate, backEnd.clang, workspace, replace))) return false;
    // A linker that we did not catch has linked the unoptimised object.
    if (object === undefined) return false;
    this.forgetIR(outputs);
    // Only now may cargo hear of the metadata, and start on the crates that read it.
    writeToStderr(withoutLinesOf(outcome.stderr, new RegExp(`^.*"artifact":"${IR_PATH}".*\n`, "m")));
    writeToStdout(outcome.stdout);
    return true;
  }

  private unoptimisedArgs(): string[] {
    const { command } = this;
    const isColoured = stderrHasColours() && ["--color", "--json"].every((name) => command.value(name) === undefined);
    return [
      ...command.without("--emit", "-C incremental", "-C lto", "-C embed-bitcode"),
      ...UNOPTIMISED,
      `--emit=${command.emitted.join()},llvm-ir=${IR_PATH}`,
      // Thin LTO would leave a module for each crate.
      command.isOn("-C lto") ? "-Clto=fat" : "-Cembed-bitcode=no",
      ...(isColoured ? ["--color=always"] : []),
    ];
  }

  /** Takes the rule for our own output out of the file of dependencies, which lies beside the others unless it is named. */
  private forgetIR([output]: readonly string[]): void {
    const asked = this.command.emitted.find((kind) => kind.startsWith("dep-info"));
    if (asked === undefined) return;
    const ending = `${this.command.value("-C extra-filename") ?? ""}.d`;
    const beside = (): string[] =>
      readdirSync(dirname(output))
        .filter((name) => name.endsWith(ending))
        .map((name) => join(dirname(output), name));
    for (const path of asked.includes("=") ? [asked.slice("dep-info=".length)] : beside()) {
      const rules = readFileSync(path);
      if (rules.includes(IR_PATH)) writeFileSync(path, withoutLinesOf(rules, new RegExp(`^${IR_PATH}:.*\n\n`, "m")));
    }
  }
}

const withoutLinesOf = (bytes: Buffer, lines: RegExp): Buffer =>
  Buffer.from(bytes.toString("latin1").replace(lines, ""), "latin1");
