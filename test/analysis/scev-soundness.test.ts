// Runs random loop nests over i8, where wrapping is common, and checks every claim of the analysis at every step.
import { expect, it } from "vitest";
import { printScev } from "../../src/analysis/index.ts";
import { greatest, least } from "../../src/analysis/scev/ranges.ts";
import { INT_PREDICATES, intType } from "../../src/ir/index.ts";
import { analyseText, effort, randomSource } from "./helpers.ts";

const EDGES = [0, 1, 2, 3, 4, 5, 8, 12, 15, 100, 126, 127, -128, -127, -3, -2, -1];

function randomNest(random) {
  const lines = [];
  let serial = 0;
  let block = "entry";
  const start = (name) => {
    lines.push(`${name}:`);
    block = name;
  };
  const define = (text) => {
    lines.push(`  %v${++serial} = ${text}`);
    return `%v${serial}`;
  };
  const flags = () => random.pick(["", "", "nsw ", "nsw ", "nuw "]);
  const operand = (values) => (random(3) === 0 ? random.pick(EDGES) : random.pick(values.slice(-random(9))));
  const compare = (left, right) =>
    define(`icmp ${random.pick(INT_PREDICATES)} i8 ${random(4) > 0 ? `${left}, ${right}` : `${right}, ${left}`}`);
  const compute = (values) => {
    const [a, b] = [random.pick(values), operand(values)];
    const widen = (value) => define(`${random.pick(["sext", "zext"])} i8 ${value} to i16`);
    const forms = [
      () => `${random.pick(["add", "add", "sub", "mul"])} ${flags()}i8 ${a}, ${b}`,
      () => `${random.pick(["add", "sub"])} ${flags()}i8 ${a}, ${b}`,
      () => `${random.pick([`shl ${flags()}`, "lshr ", "ashr "])}i8 ${a}, ${random(8)}`,
      () =>
        `${random.pick(["and", "or", "or disjoint", "xor", "udiv", "urem", "sdiv", "srem"])} i8 ${a}, ${random.pick(EDGES) || 6}`,
      () => `select i1 ${compare(a, b)}, i8 ${a}, i8 ${b}`,
      () => `trunc ${flags()}i16 ${define(`add ${flags()}i16 ${widen(a)}, ${widen(b)}`)} to i8`,
      () => `ashr i8 ${define(`shl i8 ${a}, 3`)}, 3`,
    ];
    return define(random.pick(forms)());
  };
  const loop = (outer, depth) => {
    const id = `l${++serial}`;
    const [first, bound] = [operand(outer), operand(outer)];
    const guarded = random(3) === 0;
    lines.push(guarded ? `  br i1 ${compare(first, bound)}, label %${id}, label %end` : `  br label %${id}`);
    const before = block;
    start(id);
    lines.push(`  %${id}.i = phi i8 [${first}, %${before}], [%${id}.next, %${id}.latch]`);
    lines.push(`  %${id}.j = phi i8 [${operand(outer)}, %${before}], [%${id}.carried, %${id}.latch]`);
    const visible = [...outer, `%${id}.j`, `%${id}.i`];
    const test = (counter, stay) => {
      let condition = compare(counter, random(8) === 0 ? operand(visible) : bound);
      if (random(8) === 0)
        condition = define(`select i1 ${condition}, i1 ${compare(`%${id}.j`, operand(outer))}, i1 false`);
      const targets = [`label %${stay}`, `label %${id}.exit`];
      lines.push(`  br i1 ${condition}, ${(random(5) > 0 ? targets : targets.reverse()).join(", ")}`);
    };
    const shape = random.pick(["top", "top", "top", "bottom", "bottom", "bottom", "both"]);
    if (shape === "bottom") lines.push(`  br label %${id}.body`);
    else test(`%${id}.i`, `${id}.body`);
    start(`${id}.body`);
    const inner = body(visible, depth + 1);
    lines.push(`  br label %${id}.latch`);
    start(`${id}.latch`);
    const step = random.pick([1, 1, 1, 1, -1, -1, 2, 3, -4, 6, operand(outer)]);
    lines.push(`  %${id}.next = ${random.pick(["add", "add", "add", "sub"])} ${flags()}i8 %${id}.i, ${step}`);
    lines.push(`  %${id}.carried = add ${flags()}i8 ${random.pick([`%${id}.j`, operand(inner)])}, ${operand(inner)}`);
    if (shape === "top") lines.push(`  br label %${id}`);
    else test(random.pick([`%${id}.next`, `%${id}.next`, `%${id}.i`, `%${id}.carried`]), id);
    start(`${id}.exit`);
    return shape === "bottom" ? [...inner, `%${id}.next`, `%${id}.carried`] : visible;
  };
  const body = (outer, depth) => {
    let values = outer;
    for (let count = 1 + random(3); count > 0; count--) {
      values = depth < 2 && random(2) === 0 ? loop(values, depth) : [...values, compute(values)];
    }
    return values;
  };
  compute(body(loop(["%a", "%b"], 0), 1));
  return `define void @f(i8 noundef %a, i8 noundef %b) {\nentry:\n${lines.join("\n")}\n  br label %end\nend:\n  ret void\n}`;
}

const read = (bits, width, sign) => (sign[0] === "s" ? BigInt.asIntN : BigInt.asUintN)(width, bits);

function holds(predicate, left, right, width) {
  const [a, b] = [left, right].map((bits) => read(bits, width, predicate));
  return { eq: a === b, ne: a !== b, lt: a < b, le: a <= b, gt: a > b, ge: a >= b }[predicate.slice(-2)];
}

/** The bits of an instruction's result; null is poison. */
function execute(instruction, operands) {
  const { opcode, type } = instruction;
  if (opcode === "select") return operands[0] === null ? null : operands[operands[0] === 0n ? 2 : 1];
  if (operands.includes(null)) return null;
  const width = instruction.operand(0).type.bits;
  if (opcode === "icmp") return BigInt(holds(instruction.predicate, ...operands, width));
  const exact = (sign) => {
    const [a, b] = operands.map((bits) => read(bits, width, sign));
    if (opcode.endsWith("div") || opcode.endsWith("rem")) return opcode.endsWith("div") ? a / b : a % b;
    if (b === undefined) return a;
    if (opcode.includes("sh")) return opcode === "shl" ? a << b : a >> b;
    return { add: a + b, sub: a - b, mul: a * b, and: a & b, or: a | b, xor: a ^ b }[opcode];
  };
  const wraps = (sign) => read(exact(sign), type.bits, sign) !== exact(sign);
  if ((instruction.hasFlag("nsw") && wraps("s")) || (instruction.hasFlag("nuw") && wraps("u"))) return null;
  if (instruction.hasFlag("disjoint") && (operands[0] & operands[1]) !== 0n) return null;
  return read(exact(["sext", "ashr", "sdiv", "srem"].includes(opcode) ? "s" : "u"), type.bits, "u");
}

/** Null if a leaf is poison, or a divisor zero. */
function evaluate(expression, state) {
  const { kind, width } = expression;
  if (kind === "constant") return read(expression.value, width, "u");
  if (kind === "unknown") return state.values.get(expression.value);
  const parts = expression.operands.map((operand) => evaluate(operand, state));
  if (parts.includes(null) || (kind === "udiv" && parts[1] === 0n)) return null;
  const numbers = parts.map((bits, index) => read(bits, expression.operands[index].width, kind));
  if (kind === "addrec") {
    const n = state.iterations.get(expression.loop);
    let [sum, binomial, rest] = [0n, 1n, expression];
    for (let k = 1n; rest.kind === "addrec" && rest.loop === expression.loop; rest = rest.step, k++) {
      sum += binomial * evaluate(rest.start, state);
      binomial = (binomial * (n - k + 1n)) / k;
    }
    return read(sum + binomial * evaluate(rest, state), width, "u");
  }
  const combine = {
    add: (a, b) => a + b,
    mul: (a, b) => a * b,
    div: (a, b) => a / b,
    max: greatest,
    min: least,
  };
  return read(numbers.reduce(combine[kind.slice(-3)] ?? ((a) => a)), width, "u");
}

/** The wrong claims met in one run. A run that branches on poison is undefined, and so proves nothing. */
function wrongClaims({ fn, se, loops }, claims, args, tally) {
  const state = {
    values: new Map(fn.args.map((arg, index) => [arg, read(BigInt(args[index]), 8, "u")])),
    iterations: new Map(),
  };
  const bitsOf = (value) => (value.kind === "int" ? value.unsigned : state.values.get(value));
  const wrong = [];
  const expectValue = (what, expression, bits) => {
    const found = evaluate(expression, state);
    if (found !== null && found !== bits) wrong.push(`${what}: ${printScev(se, expression)} is ${found}, not ${bits}`);
  };
  const record = (instruction, bits) => {
    state.values.set(instruction, bits);
    if (bits === null) return;
    const width = instruction.type.bits;
    for (const { sign, expression, range } of claims.get(instruction).forms) {
      const number = read(bits, width, sign);
      expectValue(instruction.name, expression, read(number, expression.width, "u"));
      if (number < range.min || number > range.max)
        wrong.push(`${instruction.name}: ${number} is out of its ${sign} range`);
    }
    for (const [predicate, other] of claims.get(instruction).comparisons) {
      tally.comparisons++;
      if (bitsOf(other) !== null && !holds(predicate, bits, bitsOf(other), width))
        wrong.push(`${instruction.name} ${predicate} ${other.name}`);
    }
  };
  let [previous, block] = [null, fn.entry];
  for (let steps = 0; block.successors.length > 0; steps++) {
    const loop = loops.loopOf(block);
    if (loop?.header === block) {
      const iteration = loop.contains(previous) ? state.iterations.get(loop) + 1n : 0n;
      state.iterations.set(loop, iteration);
      if (iteration > (se.maxBackedgeTakenCount(loop) ?? iteration)) wrong.push(`${block.name} exceeds its maximum`);
    }
    const incoming = block.phis.map((phi) => [phi, bitsOf(phi.incomingValueFor(previous))]);
    for (const [phi, bits] of incoming) state.values.set(phi, bits);
    for (const [phi, bits] of incoming) record(phi, bits);
    for (let at = block.firstNonPhi; !at.isTerminator; at = at.next) record(at, execute(at, at.operands.map(bitsOf)));
    const { condition, trueTarget, falseTarget } = block.terminator;
    if (condition !== null && bitsOf(condition) === null) return [];
    if (steps > 600 && condition !== null) return wrong;
    [previous, block] = [block, condition === null || bitsOf(condition) === 1n ? trueTarget : falseTarget];
    for (let left = loop; left !== null && !left.contains(block); left = left.parent) {
      const count = se.backedgeTakenCount(left);
      if (count !== null) expectValue(`count of ${left.header.name}`, count, state.iterations.get(left));
      tally.counts += Number(count !== null);
    }
  }
  return wrong;
}

function claimsAbout({ fn, se, loops, dominators }, random) {
  const values = fn.instructions.filter((instruction) => instruction.type.kind === "int");
  // Answers may depend on the order of the questions; none may be wrong.
  if (random(2) === 0) values.reverse();
  const claimsOf = (instruction) => {
    const own = se.get(instruction);
    const forms = ["signed", "unsigned"].flatMap((sign) =>
      [
        own,
        se.atScope(own, loops.loopOf(instruction.block)),
        se.extended(instruction, intType(32), sign),
        se.resize(own, intType(32), sign),
      ].map((expression) => ({ sign, expression, range: se.range(expression, sign) })),
    );
    const others = [...fn.args, ...values].filter(
      (other) => other.type === instruction.type && dominators.isAvailableAt(other, instruction),
    );
    const comparisons = (others.length === 0 ? [] : [random.pick(others), random.pick(others)]).flatMap((other) =>
      INT_PREDICATES.filter(
        (predicate) => random(4) === 0 && se.isKnownPredicate(predicate, own, se.get(other), instruction.block),
      ).map((predicate) => [predicate, other]),
    );
    return { forms, comparisons };
  };
  return new Map(values.map((instruction) => [instruction, claimsOf(instruction)]));
}

it("makes no wrong claim about a value, a range, a comparison or a trip count", { timeout: 240_000 * effort }, () => {
  const tally = { counts: 0, comparisons: 0 };
  for (let seed = 0; seed < 100 * effort; seed++) {
    const random = randomSource(seed);
    const text = randomNest(random);
    const analyses = analyseText(text);
    const claims = claimsAbout(analyses, random);
    for (let run = 0; run < 6; run++) {
      const args = [random.pick(EDGES), random.pick(EDGES)];
      expect(
        wrongClaims(analyses, claims, args, tally).slice(0, 3),
        `seed ${seed}, arguments ${args}\n${text}`,
      ).toEqual([]);
    }
  }
  expect(tally.counts).toBeGreaterThan(100);
  expect(tally.comparisons).toBeGreaterThan(1000);
});
