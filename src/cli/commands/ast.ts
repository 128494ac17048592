import { generateAst } from "../../schedule/ast/generate.ts";
import { printC } from "../../schedule/ast/print-c.ts";
import { parseScheduleTree } from "../../schedule/tree/parse.ts";
import { BudgetExceededError, withBudget } from "../../support/budget.ts";
import { InputError, LocatedError } from "../../support/located-error.ts";
import { type CommandLine, integer, parseCommandLine, text } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { readInput, writeOutput } from "../files.ts";

/** Over thirty times what the hardest of isl's test trees needs. */
const DEFAULT_BUDGET = 20_000_000;

const COMMAND_LINE: CommandLine<{ output: string; budget: number }> = {
  usage: "loopwright ast [options] <file>",
  description:
    "Prints the loops of a schedule tree as C. The file holds a tree in isl's YAML form; - is standard input.",
  flags: {
    output: text("o", "file", "where to write the loops"),
    budget: integer("budget", "steps", 1, "give up after this much work"),
  },
  examples: ["loopwright ast gemm.st"],
};

function loopsOf(tree: string, file: string, budget: number): string {
  try {
    return withBudget(budget, () => printC(generateAst(parseScheduleTree(tree, file))));
  } catch (error) {
    if (error instanceof BudgetExceededError) throw new InputError(`${file}: ${error.message}; -budget allows more`);
    const lacksFile = error instanceof InputError && !(error instanceof LocatedError);
    throw lacksFile ? new InputError(`${file}: ${error.message}`) : error;
  }
}

export async function ast(args: readonly string[]): Promise<ExitStatus> {
  const parsed = parseCommandLine(COMMAND_LINE, args);
  if (parsed === undefined) return 0;
  const { output = "-", budget = DEFAULT_BUDGET } = parsed.flags;
  const [path] = parsed.operands;
  if (parsed.operands.length !== 1) throw new InputError("ast reads one file, or '-' for standard input");
  const loops = loopsOf(readInput(path).toString(), path === "-" ? "<stdin>" : path, budget);
  writeOutput(output, (write) => write(loops));
  return 0;
}
