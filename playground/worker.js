// Runs the user's program as written and compiled, and tells the page what it finds.
import { getLineInfo } from "acorn";
import { Compiler } from "../src/js/compile/compiler.ts";
import { LiveRunner } from "../src/js/live.ts";
import * as marks from "../src/js/runtime/marks.ts";
import { isRefusal } from "../src/js/runtime/variant.ts";
import { instrument, RUNTIME } from "../src/js/transform/instrument.ts";
import { obstacleTo, Survey } from "../src/js/transform/survey.ts";
import { Entries } from "../src/report/entries.ts";
import { LocatedError } from "../src/support/located-error.ts";
import { picturesOf, verdictOf } from "./verdicts.js";

/** Each way runs so often, unless it has had this many milliseconds, and its best time counts. */
const ROUNDS = 4;
const ENOUGH = 1500;

/** Compiles for a call, and sends the verdicts. */
function compilerOf(survey, kernel) {
  const compiler = new Compiler(survey.kernelTextOf(kernel), kernel.name);
  const lineOf = (name, line) => {
    const helper = name === kernel.name ? undefined : survey.sites.find((site) => site.name === name);
    return getLineInfo(survey.text, (helper?.node ?? kernel.node.body).start).line + line - 1;
  };
  return (call, mayGuess) => {
    const pictures = new Map();
    const entries = new Entries(
      (position) => ({ ...position, line: lineOf(position.file, position.line) }),
      (finding, outcome, at) => pictures.set(finding, picturesOf(outcome, at)),
    );
    const variant = compiler.compile(call, mayGuess, entries.observe);
    const { reason, place } = variant.code;
    const findings = reason
      ? [{ status: "refused", message: reason, location: { line: lineOf(place.function, place.line) } }]
      : entries.list().flatMap((entry) => [entry, ...entry.inner]);
    for (const finding of findings) postMessage({ verdict: verdictOf(kernel.name, finding, pictures.get(finding)) });
    return variant;
  };
}

/** Adds the time of each call to the `trial`, without that of compiling. */
class TimedRunner extends LiveRunner {
  isImmediate = true;

  enter(self, args, names) {
    const { trial } = this.options;
    let started = performance.now();
    const restart = () => {
      started = performance.now();
    };
    const outcome = trial.isCompiled && trial.depth === 0 ? this.run(self, args, names, restart) : undefined;
    const end = () => {
      if (--trial.depth === 0) trial.time += performance.now() - started;
    };
    trial.calls++;
    trial.depth++;
    if (outcome?.isDone) end();
    else if (outcome && isRefusal(outcome)) trial.fallbacks.add(outcome.reason);
    return outcome?.isDone ? outcome : { isDone: false, end };
  }
}

/** The path to the first place where two values differ. */
function differenceOf(a, b, path, seen = new Set()) {
  if (Object(a) !== a || Object(b) !== b) return Object.is(a, b) ? undefined : path;
  if (seen.has(a)) return undefined;
  seen.add(a);
  if (a.length !== b.length) return `${path}.length`;
  for (const key of ArrayBuffer.isView(a) && a.keys ? a.keys() : Object.keys({ ...a, ...b })) {
    const found = !Object.is(a[key], b[key]) && differenceOf(a[key], b[key], `${path}[${key}]`, seen);
    if (found) return found;
  }
  return undefined;
}

function measure(text) {
  const survey = new Survey(text, "program.js");
  if (survey.kernels.length === 0) throw 'No function starts with "use kernel".';
  if (!survey.declaredIn(survey.program).has("main")) throw "There is no function main.";
  for (const kernel of survey.kernels)
    if (obstacleTo(kernel)) throw `${kernel.name} cannot be a kernel: ${obstacleTo(kernel)}.`;
  const trial = { fallbacks: new Set(), calls: 0, depth: 0 };
  const runners = survey.kernels.map(
    (kernel) =>
      new TimedRunner({ name: kernel.name, text: "", identity: () => "", compile: compilerOf(survey, kernel), trial }),
  );
  const kernels = new Map(survey.kernels.map((kernel, at) => [kernel, String(at)]));
  const code = instrument(survey, {
    runtime: "return main;",
    kernels,
    about: (site) => ({ text: survey.textOf(site) }),
  });
  const runtime = { ...marks, kernel: (at) => runners[at] };
  const [plain, compiled] = [false, true].map((isCompiled) => {
    postMessage({ stage: isCompiled ? "Compiling, and running again" : "Running as written" });
    const main = new Function(RUNTIME, code.toString())(() => runtime);
    const rounds = [];
    for (let spent = 0; rounds.length < 2 || (rounds.length < ROUNDS && spent < ENOUGH); spent += trial.time) {
      Object.assign(trial, { isCompiled, time: 0, depth: 0 });
      rounds.push({ value: main(), time: trial.time });
    }
    return { value: rounds[0].value, time: Math.min(...rounds.map(({ time }) => time)) };
  });
  if (trial.calls === 0) throw "main calls no kernel.";
  if (plain.value === undefined) throw "main returns nothing, so there are no values to compare.";
  const difference = differenceOf(plain.value, compiled.value, "result");
  return { plain: plain.time, compiled: compiled.time, difference, fallbacks: [...trial.fallbacks] };
}

addEventListener("message", ({ data }) => {
  try {
    postMessage(measure(data));
  } catch (error) {
    postMessage({
      error: error instanceof LocatedError ? `Line ${error.location.line}: ${error.reason}.` : String(error),
    });
  }
});
