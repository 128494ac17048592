/** Selects and phis of integers and pointers, as polynomials with cases where affine conditions decide them. */
import { type Instruction, isOpcode, type PhiInst, type SelectInst } from "../../ir/index.ts";
import { EVERYWHERE, implies, without } from "../algebra/sets.ts";
import type { Union } from "../algebra/symbols.ts";
import { commonTerms, degree, divide, equal, negate, plus } from "../algebra/terms.ts";
import { add, subtract, ZERO } from "../polynomial.ts";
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

export function selectedValue(context: Context, select: SelectInst): Evaluation | undefined {
  const { conditions } = context;
  const ordinary = withoutSentinel(context, select);
  if (ordinary !== undefined) return ordinary;
  const condition = conditions.of(select.condition, select);
  if (!conditions.isAffine(condition)) return undefined;
  const chosen = choose(context, select, [
    { when: condition.holds, result: context.values.at(select.trueValue, select.block) },
    { when: without(EVERYWHERE, condition.holds), result: context.values.at(select.falseValue, select.block) },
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
  if (
    !ways.every(({ isAffine }) => isAffine) ||
    new Set(edges.map((edge) => extent.sourceNode(edge))).size < edges.length
  )
    return undefined;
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
