/** Selects and phis of integers and pointers, as polynomials with cases where affine conditions decide them. */

import { type Instruction, i1, isOpcode, type PhiInst, type SelectInst, type Value } from "../../ir/index.ts";
import { describeMachine } from "../../target/machine.ts";
import { EVERYWHERE, implies, without } from "../algebra/sets.ts";
import type { Union } from "../algebra/symbols.ts";
import { commonTerms, degree, divide, equal, negate, plus } from "../algebra/terms.ts";
import { add, constant, multiply, subtract, variable, ZERO } from "../polynomial.ts";
import type { Context } from "./context.ts";
import type { Evaluation } from "./evaluator.ts";
import { needsOf, strictNeeds } from "./integer.ts";

interface Option {
  readonly when: Union;
  readonly result: Evaluation;
}

/** In `count == npos ? rest : count`, as `std::span::subspan` has it, the count is assumed to be a real one. */
function withoutSentinel({ values, symbols, opaque }: Context, select: SelectInst): Evaluation | undefined {
  const { condition, block } = select;
  if (!isOpcode(condition, "icmp") || condition.rhs.kind !== "int" || !condition.rhs.isAllOnes) return undefined;
  const count = { eq: select.falseValue, ne: select.trueValue }[condition.predicate as string];
  if (count !== condition.lhs || opaque.has(select)) return undefined;
  const size = values.number(count, true, select, block);
  return symbols.isInvariant(size.value) ? { ...size, needs: strictNeeds(select, [size], size.value) } : undefined;
}

/**
 * In `flux < 0 ? i + 1 : i`, as upwind schemes have it, the condition becomes a symbol that is 0 or 1. The subscript then
 * has a range, and a load can be one from each place. In a sandbox too wide a range would fail the test of its bounds.
 */
function chosenByData(
  { symbols, invariants }: Context,
  condition: Value,
  ...arms: [unset: Evaluation, set: Evaluation]
): Evaluation | undefined {
  if (condition.kind !== "instruction" || condition.type !== i1 || invariants.has(condition)) return undefined;
  if (describeMachine(condition.fn).isLastOptimiser) return undefined;
  const sources = symbols.sourcesOf(...arms.map(({ value }) => value));
  const isPlain = sources.some(symbols.isCounter) && sources.every((id) => symbols.isCounter(id) || symbols.isFlag(id));
  if (!isPlain || arms[0].root !== arms[1].root) return undefined;
  const flag = symbols.flagFor(condition);
  const [unset, set] = arms.map(({ value }, at) => symbols.replace(value, flag, constant(at)));
  return {
    root: arms[0].root,
    value: add(unset, multiply(variable(flag), subtract(set, unset))),
    exact: arms.every(({ exact }) => exact),
    needs: needsOf(...arms),
  };
}

export function selectedValue(context: Context, select: SelectInst): Evaluation | undefined {
  const { conditions } = context;
  const ordinary = withoutSentinel(context, select);
  if (ordinary !== undefined) return ordinary;
  const condition = conditions.of(select.condition, select);
  const [set, unset] = [select.trueValue, select.falseValue].map((arm) => context.values.at(arm, select.block));
  if (!conditions.isAffine(condition)) return chosenByData(context, select.condition, unset, set);
  const chosen = choose(context, select, [
    { when: condition.holds, result: set },
    { when: without(EVERYWHERE, condition.holds), result: unset },
  ]);
  return chosen && { ...chosen, needs: needsOf(chosen, condition) };
}

export function mergedValue(context: Context, phi: PhiInst): Evaluation | undefined {
  const { extent, counting, domains } = context;
  const loop = extent.loopHeadedBy(phi.block);
  if (loop !== undefined) return counting.induction(phi, loop);
  const edges = extent.edgesInto(phi.block);
  const inputs = edges.map(({ from }) => context.values.at(phi.incomingValueFor(from), phi.block));
  if (inputs.every((input) => input.root === inputs[0].root && equal(input.value, inputs[0].value)))
    return { ...inputs[0], exact: inputs.every(({ exact }) => exact), needs: needsOf(...inputs) };
  const ways = edges.map((edge) => domains.way(edge));
  if (new Set(edges.map((edge) => extent.sourceNode(edge))).size < edges.length) return undefined;
  if (!ways.every(({ isAffine }) => isAffine)) {
    const { terminator: branch } = extent.immediateDominator(phi.block);
    if (edges.length !== 2 || branch.opcode !== "br" || branch.condition === null) return undefined;
    const [set, unset] = branch.successors.map((to) =>
      edges.findIndex(({ from }) =>
        to === phi.block ? from === branch.block : from === to && to.singlePredecessor !== null,
      ),
    );
    return set >= 0 && unset >= 0 ? chosenByData(context, branch.condition, inputs[unset], inputs[set]) : undefined;
  }
  return choose(
    context,
    phi,
    ways.map(({ where }, at) => ({ when: where, result: inputs[at] })),
  );
}

function choose(context: Context, origin: Instruction, options: readonly Option[]): Evaluation | undefined {
  const { symbols } = context;
  const results = options.map(({ result }) => result);
  const [{ root }] = results;
  if (results.some((result) => result.root !== root || symbols.hasData(result.value))) return undefined;
  // What a rotated loop leaves is also right for none of its iterations, so its size need only not be negative.
  for (const [at, { when, result }] of options.length === 2 ? options.entries() : []) {
    const size = when.length === 1 && when[0].length === 1 ? plus(when[0][0], 1) : ZERO;
    const isContinuous =
      degree(size) > 0 &&
      symbols.isInvariant(size) &&
      divide(subtract(result.value, results[1 - at].value), size).remainder.length === 0;
    if (isContinuous && origin.opcode === "phi" && !context.opaque.has(origin))
      return { ...result, exact: results.every(({ exact }) => exact), needs: strictNeeds(origin, results, size) };
  }
  // In `n > 0 ? p + n : p` one option is right everywhere.
  const general = results.find(({ value }) =>
    options.every(({ when, result }) => {
      const gap = subtract(value, result.value);
      return symbols.isAffine(gap) && when.every((piece) => implies(piece, gap) && implies(piece, negate(gap)));
    }),
  );
  if (general !== undefined)
    return { ...general, exact: results.every(({ exact }) => exact), needs: needsOf(...results) };
  // What the options share stays outside, so that a pointer that a loop may or may not have moved still walks.
  const shared = commonTerms(results.map(({ value }) => value));
  const cases = options.flatMap(({ when, result }) =>
    when.map((piece) => ({ when: piece, value: subtract(result.value, shared) })),
  );
  return {
    root,
    value: add(shared, symbols.piecewise(cases)),
    exact: results.every(({ exact }) => exact),
    needs: needsOf(...results),
  };
}
