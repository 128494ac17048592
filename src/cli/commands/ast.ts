import { generateAst } from "../../schedule/ast/generate.ts";
import { printC } from "../../schedule/ast/print-c.ts";
import { parseScheduleTree } from "../../schedule/tree/parse.ts";
import { BudgetExceededError, withBudget } from "../../support/budget.ts";
import { InputError, LocatedError } from "../../support/located-error.ts";
import { integerFrom, newCommand, parseCommandLine } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { readInput, writeOutput } from "../files.ts";

/** Over thirty times what the hardest of isl's test trees needs. */
const DEFAULT_BUDGET = 20_000_000;

function loopsOf(text: string, file: string, budget: number): string {
  try {
    return withBudget(budget, () => printC(generateAst(parseScheduleTree(text, file))));
  } catch (error) {
    if (error instanceof BudgetExceededError) throw new InputError(`${file}: ${error.message}; -budget allows more`);
    const lacksFile = error instanceof InputError && !(error instanceof LocatedError);
    throw lacksFile ? new InputError(`${file}: ${error.message}`) : error;
  }
}

export async function ast(args: readonly string[]): Promise<ExitStatus> {
  const command = newCommand("loopwright ast", ["loopwright ast gemm.st"])
    .description("Print the loops of a schedule tree as C.")
    .argument("<file>", "a tree in isl's YAML form, or - for standard input")
    .option("-o <file>", "where to write the loops", "-")
    .option("--budget <steps>", "give up after this much work", integerFrom(1), DEFAULT_BUDGET);
  if (!parseCommandLine(command, args)) return 0;
  const [path] = command.args;
  const { o, budget } = command.opts<{ o: string; budget: number }>();
  const loops = loopsOf((await readInput(path)).toString(), path === "-" ? "<stdin>" : path, budget);
  writeOutput(o, (write) => write(loops));
  return 0;
}
