/** Expressions in LLVM's notation, and the text of `print<scalar-evolution>`. */
import type { Instruction } from "../../ir/index.ts";
import type { Loop } from "../loops.ts";
import { localNames, type Namer } from "../names.ts";
import { joinLines } from "../print.ts";
import { isRecurrenceOf, type Scev, type Sign } from "./expressions.ts";
import type { ScalarEvolution } from "./scalar-evolution.ts";

const OPERATORS: Partial<Record<Scev["kind"], string>> = { add: "+", mul: "*", udiv: "/u" };

function scevText(expression: Scev, names: Namer): string {
  const text = (part: Scev): string => scevText(part, names);
  switch (expression.kind) {
    case "constant":
      return String(expression.value);
    case "unknown":
      return names(expression.value);
    case "addrec": {
      const { loop } = expression;
      const terms = (part: Scev): string =>
        isRecurrenceOf(part, loop) ? `${text(part.start)},+,${terms(part.step)}` : text(part);
      return `{${terms(expression)}}<${names(loop.header)}>`;
    }
    case "trunc":
    case "zext":
    case "sext":
    case "ptrtoint": {
      const [operand] = expression.operands;
      return `(${expression.kind} ${operand.type} ${text(operand)} to ${expression.type})`;
    }
    default:
      return `(${expression.operands.map(text).join(` ${OPERATORS[expression.kind] ?? expression.kind} `)})`;
  }
}

/** As in `{(4 + %a),+,4}<%loop>`. */
export function printScev(se: ScalarEvolution, expression: Scev): string {
  return scevText(expression, localNames(se.loops.fn));
}

function valueLine(se: ScalarEvolution, instruction: Instruction, names: Namer): string {
  const expression = se.get(instruction);
  const range = (sign: Sign): string => `[${se.range(expression, sign).min},${se.range(expression, sign).max}]`;
  const line = `  ${names(instruction)} --> ${scevText(expression, names)} U: ${range("unsigned")} S: ${range("signed")}`;
  const loop = se.loops.loopOf(instruction.parent);
  const last = loop === null ? expression : se.atScope(expression, loop.parent);
  return last === expression ? line : `${line} Exits: ${scevText(last, names)}`;
}

function loopLines(se: ScalarEvolution, loop: Loop, names: Namer): string[] {
  const [exact, max] = [se.backedgeTakenCount(loop), se.maxBackedgeTakenCount(loop)];
  const trips = se.constantTripCount(loop);
  const count = trips === null ? exact && scevText(exact, names) : trips - 1n;
  return [
    count === null ? "Unpredictable backedge-taken count." : `backedge-taken count is ${count}`,
    max === null ? "Unpredictable constant max backedge-taken count." : `constant max backedge-taken count is ${max}`,
  ].map((fact) => `Loop ${names(loop.header)}: ${fact}`);
}

export function printScalarEvolution(se: ScalarEvolution): string {
  const { fn } = se.loops;
  const names = localNames(fn);
  const values = fn.instructions.filter(({ type, opcode }) => se.isAnalysable(type) && !opcode.endsWith("cmp"));
  return joinLines([
    `Classifying expressions for: ${names(fn)}`,
    ...values.map((instruction) => valueLine(se, instruction, names)),
    `Determining loop execution counts for: ${names(fn)}`,
    ...se.loops.postorder().flatMap((loop) => loopLines(se, loop, names)),
  ]);
}
