// Scheduling and dataflow problems in isl's file formats, and isl's answers to them.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { IntegerSet } from "../../src/presburger/integer-set.ts";
import { UnionRelation, UnionSet } from "../../src/presburger/unions.ts";
import { computeDependences } from "../../src/schedule/dependences/dependences.ts";
import type { FlowProblem } from "../../src/schedule/dependences/flow.ts";
import type { ScheduleOptions } from "../../src/schedule/scheduler/plan.ts";
import { childrenOf, type ScheduleNode } from "../../src/schedule/tree/nodes.ts";
import { parseScheduleTree } from "../../src/schedule/tree/parse.ts";
import type { Access, Program } from "./programs.ts";

/** Compiles isl-scheduler.c into `folder`, and returns a function that runs it. */
export function buildIslScheduler(source: string, folder: string) {
  const binary = join(folder, "isl-scheduler");
  execFileSync("clang-22", ["-O1", source, "-o", binary, "-lisl"]);
  return (words: string[], input: string, variables = {}) =>
    execFileSync(binary, words, { input, encoding: "utf8", env: { ...process.env, ...variables } }).trim();
}

export function filesIn(folder: string, extension: string) {
  return readdirSync(folder)
    .filter((file) => file.endsWith(extension))
    .map((file) => ({ name: file.slice(0, -extension.length), text: readFileSync(join(folder, file), "utf8") }));
}

/** These files are not quite YAML: a value may hold colons and braces without quotes. */
export function fieldsOf(text: string): Record<string, string> {
  const [, ...parts] = text.replace(/^#.*$/gm, "").split(/^([a-z_]+):/m);
  const value = (i: number) => parts[i + 1].replace(/^\s*"([^"]*)"\s*$/, "$1");
  return Object.fromEntries(parts.flatMap((key, i) => (i % 2 === 0 ? [[key, value(i)]] : [])));
}

const relation = (text = "{}") => UnionRelation.parse(text);

export function constraintsOf(text: string) {
  const { domain, context, validity, proximity, coincidence } = fieldsOf(text);
  return {
    domain: UnionSet.parse(domain),
    context: context === undefined ? undefined : IntegerSet.parse(context),
    validity: relation(validity),
    proximity: relation(proximity),
    coincidence: relation(coincidence),
  };
}

export function islOptionsOf(text: string) {
  return /^# OPTIONS:(.*)$/m.exec(text)?.[1].trim().split(/\s+/) ?? [];
}

/** Our counterparts of the options that a file gives to isl. */
export function optionsOf(text: string): ScheduleOptions {
  const flags = new Map(islOptionsOf(text).map((word) => [word.split("=")[0], word.split("=")[1]]));
  const number = (flag: string) => (flags.has(flag) ? Number(flags.get(flag)) : undefined);
  return {
    algorithm: flags.get("--schedule-algorithm") === "feautrier" ? "feautrier" : "pluto",
    fusion: flags.has("--schedule-whole-component") ? "maximal" : "proximity",
    keepCoincidence: flags.has("--schedule-maximize-coincidence"),
    outerCoincidence: flags.has("--schedule-outer-coincidence"),
    maxCoefficient: number("--schedule-max-coefficient"),
    maxConstant: number("--schedule-max-constant-term"),
  };
}

export function flowProblemOf(text: string): FlowProblem {
  const { sink, must_source, may_source, kill, schedule, schedule_map } = fieldsOf(text);
  return {
    sink: relation(sink),
    mustSource: relation(must_source),
    maySource: relation(may_source),
    kill: relation(kill),
    schedule: schedule === undefined ? relation(schedule_map) : parseScheduleTree(schedule),
  };
}

/** A program in isl's notation. */
export function notationOf({ parameters, statements }: Program) {
  type Statement = Program["statements"][number];
  const union = (each: (statement: Statement) => string[]) =>
    `[${parameters}] -> { ${statements.flatMap((s) => each(s).map((rest) => `${s.name}[${s.counters}]${rest}`)).join("; ")} }`;
  const inside = ({ bounds }: Statement) => bounds.map((bound) => `${bound} >= 0`).join(" and ");
  const touching = (s: Statement, accesses: Access[]) =>
    accesses.map((a) => ` -> ${a.array}[${a.subscripts}] : ${inside(s)}`);
  const length = Math.max(...statements.map(({ order }) => order.length));
  return {
    domain: union((s) => [` : ${inside(s)}`]),
    reads: union((s) => touching(s, s.reads)),
    writes: union((s) => touching(s, [s.write])),
    schedule: union(({ order }) => [` -> [${Array.from({ length }, (_, k) => order[k] ?? 0)}]`]),
  };
}

export function accessesOf(program: Program) {
  const { reads, writes, schedule } = notationOf(program);
  return { reads: relation(reads), writes: relation(writes), schedule: relation(schedule) };
}

/** The text of the flow problem from a program's writes to its reads. */
export function flowTextOf(program: Program) {
  const { reads, writes, schedule } = notationOf(program);
  return `sink: "${reads}"\nmust_source: "${writes}"\nschedule_map: "${schedule}"\n`;
}

/** The text of a program's schedule constraints: all its dependences, in each role. */
export function constraintsTextOf(program: Program) {
  const { flow, anti, output } = computeDependences(accessesOf(program));
  const all = flow.union(anti).union(output).coalesce();
  const roles = ["validity", "proximity", "coincidence"].map((role) => `${role}: "${all}"\n`);
  return `domain: "${notationOf(program).domain}"\n${roles.join("")}`;
}

/** The bands of a tree: `3` has three members, `>` nests, and `( | )` lists branches. */
export function shapeOf(node: ScheduleNode): string {
  const below = childrenOf(node).map(shapeOf).filter(Boolean);
  const rest = below.length > 1 ? `(${below.join(" | ")})` : below.join("");
  return node.kind === "band" ? [node.members.length, rest].filter(Boolean).join(" > ") : rest;
}
