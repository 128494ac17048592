import type { IRFunction, Module } from "../../ir/index.ts";
import { drawer, GRAPH_KINDS, type GraphKind, graphOf, MOST_BLOCKS_DRAWN } from "../../report/graphs.ts";
import { InputError } from "../../support/located-error.ts";
import { didYouMean } from "../../support/suggest.ts";
import { canonicaliseLoops } from "../../transforms/canonicalise.ts";
import { type CommandLine, choice, parseCommandLine, text, toggle } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { writeOutput } from "../files.ts";
import { loadModule, splitClangFlags } from "../load-module.ts";
import { refuseToOverwrite } from "../sources.ts";

interface Flags {
  readonly name: string;
  readonly graph: GraphKind;
  readonly format: "svg" | "dot";
  readonly output: string;
  readonly namesOnly: boolean;
  readonly canonical: boolean;
}

const COMMAND_LINE: CommandLine<Flags> = {
  usage: "loopwright view [options] [clang's flags] <file>",
  description: "Draws a graph of one function, from LLVM IR, C or C++. Graphviz need not be installed.",
  flags: {
    name: text("function", "name", "the function to draw, if there are several"),
    graph: { ...choice("graph", GRAPH_KINDS, "what to draw, by default the first"), operand: "kind" },
    format: { ...choice("format", ["svg", "dot"], "dot if the output's name ends in .dot or .gv"), operand: "format" },
    output: text("o", "file", "where to write; standard output by default"),
    namesOnly: toggle("names-only", "leave the instructions out of the blocks"),
    canonical: toggle("canonical", "first bring the function to the form that the loop optimiser reads"),
  },
  examples: [
    "loopwright view input.ll -function=main -o main.svg",
    "loopwright view blur.c -graph=regions -canonical -o blur.svg",
    "loopwright view input.ll -graph=dominators -names-only -format=dot",
  ],
};

const MOST_NAMES_LISTED = 12;

/** By its symbol, or else by its name in the source. */
function chooseFunction(module: Module, path: string, name: string | undefined): IRFunction {
  const defined = module.functions.filter((fn) => !fn.isDeclaration);
  if (defined.length === 0) throw new InputError(`'${path}' defines no function`);
  const exact = defined.filter((fn) => name === undefined || fn.name === name);
  const found = exact.length > 0 ? exact : defined.filter((fn) => fn.subprogram?.stringField("name") === name);
  if (found.length === 1) return found[0];
  const symbols = (found.length > 0 ? found : defined).map((fn) => fn.name);
  if (found.length === 0)
    throw new InputError(`'${path}' defines no function '${name}'${didYouMean(name ?? "", symbols)}`);
  const more = symbols.length > MOST_NAMES_LISTED ? ` and ${symbols.length - MOST_NAMES_LISTED} more` : "";
  throw new InputError(`choose a function with -function: ${symbols.slice(0, MOST_NAMES_LISTED).join(", ")}${more}`);
}

export async function view(args: readonly string[]): Promise<ExitStatus> {
  const { ours, clangs } = splitClangFlags(args);
  const parsed = parseCommandLine(COMMAND_LINE, ours);
  if (parsed === undefined) return 0;
  const { flags, operands } = parsed;
  const { output = "-", graph = "cfg", format = /\.(dot|gv)$/.test(output) ? "dot" : "svg" } = flags;
  refuseToOverwrite(output, "-o");
  if (flags.format === undefined && /\.(png|jpe?g|pdf)$/i.test(output))
    throw new InputError(`view writes SVG or DOT, not '${output}'`);
  if (operands.length !== 1) throw new InputError("view reads one file: loopwright view input.ll -o cfg.svg");
  const fn = chooseFunction((await loadModule(operands[0], clangs)).module, operands[0], flags.name);
  if (flags.canonical) canonicaliseLoops(fn);
  if (format === "svg" && fn.blockCount > MOST_BLOCKS_DRAWN)
    throw new InputError(
      `'${fn.name}' has ${fn.blockCount} blocks and at most ${MOST_BLOCKS_DRAWN} are drawn; -format=dot has no limit`,
    );
  const dot = graphOf(fn, graph, !flags.namesOnly);
  const content = format === "dot" ? dot : (await drawer())(dot);
  writeOutput(output, (write) => write(content));
  return 0;
}
