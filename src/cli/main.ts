import { commands } from "./commands.ts";
import { reportError } from "./messages.ts";

export async function main(args: readonly string[]): Promise<void> {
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
