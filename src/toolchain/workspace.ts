import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { existsSync, fstatSync, mkdirSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { hasRawBytes } from "./raw-bytes.ts";
import { joinWords, responseFileFor } from "./response-files.ts";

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
  /** More descriptors for the program, by its numbers: one of ours, or a socket whose other end the function gets. */
  readonly descriptors?: ReadonlyMap<number, number | ((socket: Duplex) => void)>;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** Longer command lines go through a response file. Windows takes 32,767 characters, and other systems more. */
const COMMAND_LENGTH_LIMIT = 32_000;

/** Unless it is told that all is well, it ends the processes and removes the folder that its arguments name. */
const JANITOR = `trap '' INT TERM HUP QUIT; read done && exit; folder=$1; shift; kill "$@"; rm -rf "$folder"`;

/** A temporary folder and the programs that work in it. Both go when the work ends, or when a signal ends us. */
export class Workspace {
  readonly folder: string;
  /** What is in the folder is needed later. */
  holdsOutputs = false;
  private fileCount = 0;
  private isStopping = false;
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

  /** A signal that ends us goes to this program first. */
  adopt(child: ChildProcess): void {
    this.children.add(child);
    child.once("exit", () => this.children.delete(child));
  }

  newPath(extension: string): string {
    return join(this.folder, `${this.fileCount++}.${extension}`);
  }

  /**
   * Runs long synchronous work. Node holds a signal back from a listener until such work is done, so nobody listens
   * meanwhile, and a signal ends us on the spot. For that the folder goes first, with all that is in it. If programs
   * are at work in it or it holds outputs, a shell stands by to tidy up instead; Windows ends programs with us by itself.
   */
  readonly interruptibly = async <Result>(work: () => Result): Promise<Result> => {
    const pids = [...this.children].map(({ pid }) => String(pid));
    const isSpare = pids.length === 0 && !this.holdsOutputs;
    const janitor =
      isSpare || process.platform === "win32"
        ? undefined
        : spawn("/bin/sh", ["-c", JANITOR, "sh", this.folder, ...pids], { stdio: ["pipe", "inherit", "ignore"] });
    // A signal that has come already is heard now, and would be lost later.
    for (let turn = 0; turn < 2; turn++) await new Promise(setImmediate);
    if (this.isStopping) return new Promise(() => {});
    if (isSpare) this.removeFolder();
    for (const signal of SIGNALS) process.off(signal, this.stop);
    try {
      return work();
    } finally {
      for (const signal of SIGNALS) process.on(signal, this.stop);
      if (isSpare) mkdirSync(this.folder, { mode: 0o700 });
      janitor?.stdin.end("\n");
    }
  };

  /** A descriptor of a new file that has no name, so that it outlasts `interruptibly` and goes when we do. */
  newNamelessFile(): number {
    const path = this.newPath("tmp");
    const file = openSync(path, "w+");
    rmSync(path);
    return file;
  }

  async run(program: string, args: readonly string[], options: RunOptions = {}): Promise<Outcome> {
    const { input, passThrough, env, abort } = options;
    const output = passThrough ? "inherit" : "pipe";
    const stdio: StdioOptions = [input ? "pipe" : "inherit", output, output];
    const descriptors = new Map(options.descriptors);
    // A shell's `<(command)` is an open descriptor, which Node would close in the child.
    for (const [, digits] of args.join(" ").matchAll(/\/dev\/fd\/(\d{1,3})\b/g))
      if (Number(digits) > 2 && !descriptors.has(Number(digits))) descriptors.set(Number(digits), Number(digits));
    for (const [number, ours] of descriptors) {
      while (stdio.length <= number) stdio.push("ignore");
      stdio[number] = typeof ours === "number" ? ours : "pipe";
    }
    const child = spawn(program, this.passable(program, args), { stdio, env });
    for (const [number, ours] of descriptors) if (typeof ours !== "number") ours(child.stdio[number] as Duplex);
    this.adopt(child);
    abort?.addEventListener("abort", () => child.kill());
    // A program that fails early stops reading; its status says so.
    child.stdin?.on("error", () => {}).end(input);
    const [status, stdout, stderr] = await Promise.all([
      new Promise<Outcome["status"]>((resolve, reject) => {
        child.on("error", reject).on("close", (code, signal) => resolve(signal ?? code ?? 1));
      }),
      child.stdout?.toArray() ?? [],
      child.stderr?.toArray() ?? [],
    ]);
    // What ended because of a signal of ours must not be taken for a failure, and be tried in another way.
    return this.isStopping
      ? new Promise(() => {})
      : { status, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) };
  }

  /** Node passes only UTF-8, but a response file can hold any bytes. */
  private passable(program: string, args: readonly string[]): readonly string[] {
    const line = joinWords([program, ...args]);
    if (line.length <= COMMAND_LENGTH_LIMIT && !hasRawBytes(line)) return args;
    const path = this.newPath("rsp");
    writeFileSync(path, responseFileFor(program, args));
    return [`@${path}`];
  }

  private readonly close = (): void => {
    for (const signal of SIGNALS) process.off(signal, this.stop);
    process.off("exit", this.close);
    if (this.folder) this.removeFolder();
  };

  private removeFolder(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 2 });
  }

  /** The children go first, so that they cannot write into the folder any more. Then the signal does its usual work. */
  private readonly stop = (heard: NodeJS.Signals): void => {
    // Windows tells of a closed console as SIGHUP, but cannot send it.
    const signal = process.platform === "win32" && heard === "SIGHUP" ? "SIGTERM" : heard;
    this.isStopping = true;
    const die = (): void => {
      this.close();
      process.kill(process.pid, signal);
    };
    const running = [...this.children].filter((child) => child.kill(signal));
    for (const child of running) child.once("exit", () => this.children.size === 0 && die());
    if (running.length === 0) die();
  };
}

/** All that a nameless file holds, wherever its descriptor stands. */
export function contentsOf(file: number): Buffer {
  const bytes = Buffer.allocUnsafe(fstatSync(file).size);
  for (let done = 0; done < bytes.length; ) done += readSync(file, bytes, done, bytes.length - done, done);
  return bytes;
}
