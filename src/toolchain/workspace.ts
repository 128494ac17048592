import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { hasRawBytes, toBytes } from "./raw-bytes.ts";
import { joinWords } from "./response-files.ts";

export interface Outcome {
  /** The exit status, or the signal that ended the program. */
  readonly status: number | NodeJS.Signals;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

export interface RunOptions {
  /** Given as standard input, in place of ours. */
  readonly input?: Uint8Array | undefined;
  /** The program writes to our standard output and error, not to the outcome. */
  readonly passThrough?: boolean;
  readonly env?: NodeJS.ProcessEnv;
  /** Ends the program early. */
  readonly abort?: AbortSignal;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** Longer command lines go through a response file. Every system of ours takes this much. */
const COMMAND_LENGTH_LIMIT = 100_000;

/** A temporary folder and the programs that work in it. Both go when the work ends, or when a signal ends us. */
export class Workspace {
  readonly folder: string;
  private fileCount = 0;
  private readonly children = new Set<ChildProcess>();

  private constructor() {
    for (const signal of SIGNALS) process.on(signal, this.stop);
    process.on("exit", this.close);
    // Clang compiles without a temporary folder, so a stale TMPDIR must not stop us.
    this.folder = mkdtempSync(join(existsSync(tmpdir()) ? tmpdir() : "/tmp", "loopwright-"));
  }

  static async use<Result>(work: (workspace: Workspace) => Promise<Result>): Promise<Result> {
    const workspace = new Workspace();
    try {
      return await work(workspace);
    } finally {
      workspace.close();
    }
  }

  newPath(extension: string): string {
    return join(this.folder, `${this.fileCount++}.${extension}`);
  }

  async run(program: string, args: readonly string[], options: RunOptions = {}): Promise<Outcome> {
    const { input, passThrough, env, abort } = options;
    const output = passThrough ? "inherit" : "pipe";
    const stdio: StdioOptions = [input ? "pipe" : "inherit", output, output];
    // A shell's `<(command)` is an open descriptor, which Node would close in the child.
    for (const [, number] of args.join(" ").matchAll(/\/dev\/fd\/(\d{1,3})\b/g)) {
      while (stdio.length <= Number(number)) stdio.push("ignore");
      if (Number(number) > 2) stdio[Number(number)] = Number(number);
    }
    const child = spawn(program, this.passable(args), { stdio, env });
    this.children.add(child);
    child.once("exit", () => this.children.delete(child));
    abort?.addEventListener("abort", () => child.kill());
    // A program that fails early stops reading; its status says so.
    child.stdin?.on("error", () => {}).end(input);
    const [status, stdout, stderr] = await Promise.all([
      new Promise<Outcome["status"]>((resolve, reject) => {
        child.on("error", reject).on("close", (code, signal) => resolve(signal ?? code ?? 1));
      }),
      child.stdout ? buffer(child.stdout) : Buffer.alloc(0),
      child.stderr ? buffer(child.stderr) : Buffer.alloc(0),
    ]);
    return { status, stdout, stderr };
  }

  /** Node passes only UTF-8, but a response file can hold any bytes. */
  private passable(args: readonly string[]): readonly string[] {
    const line = args.join(" ");
    if (line.length <= COMMAND_LENGTH_LIMIT && !hasRawBytes(line)) return args;
    const path = this.newPath("rsp");
    writeFileSync(path, toBytes(joinWords(args)));
    return [`@${path}`];
  }

  private readonly close = (): void => {
    for (const signal of SIGNALS) process.off(signal, this.stop);
    process.off("exit", this.close);
    if (this.folder) rmSync(this.folder, { recursive: true, force: true, maxRetries: 2 });
  };

  /** The children go first, so that they cannot write into the folder any more. Then the signal does its usual work. */
  private readonly stop = (signal: NodeJS.Signals): void => {
    const die = (): void => {
      this.close();
      process.kill(process.pid, signal);
    };
    const running = [...this.children].filter((child) => child.kill(signal));
    for (const child of running) child.once("exit", () => this.children.size === 0 && die());
    if (running.length === 0) die();
  };
}
