import { commands } from "./commands.ts";
import { reportError } from "./messages.ts";

export async function main(args: readonly string[]): Promise<void> {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // The reader has all it wants, as in `loopwright opt big.ll | head`.
    if (error.code === "EPIPE") process.exit(0);
    reportError(error);
    process.exit(1);
  });
  try {
    const command = commands.find(({ name }) => name === args[0]);
    const status = await (command ? command.run(args.slice(1)) : (await import("./overview.ts")).overview(args));
    if (typeof status === "number") process.exitCode = status;
    else process.kill(process.pid, status);
  } catch (error) {
    reportError(error);
    process.exitCode = 1;
  }
}
