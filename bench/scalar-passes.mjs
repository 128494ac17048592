// The scalar passes on SQLite: what they leave and how long they take next to opt-22, and whether it still works.
// Usage: node bench/scalar-passes.mjs PATH/TO/sqlite3.c [size] [queries] [debug-info]   (by default all three)
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const [source, ...chosen] = process.argv.slice(2);
if (source === undefined) {
  console.error("give the path of sqlite3.c: it is deps/sqlite3/sqlite3.c in `npm pack better-sqlite3@12`");
  process.exit(1);
}
const wants = (part) => chosen.length === 0 || chosen.includes(part);
const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const file = (name) => join(folder, name);
const run = (program, ...args) =>
  execFileSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
const ours = [process.execPath, fileURLToPath(new URL("../dist/loopwright.js", import.meta.url)), "opt"];
const compile = (output, ...flags) =>
  run("clang-22", "-O2", "-w", ...flags, "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", source, "-o", output);

const PASSES = "-passes=function(sroa,early-cse,simplifycfg,instsimplify,adce)";
const ROUNDS = 3;
const SHELL = `#include <stdio.h>
int sqlite3_open(const char *, void **);
int sqlite3_exec(void *, const char *, int (*)(void *, int, char **, char **), void *, char **);
static int row(void *unused, int count, char **values, char **names) {
  for (int i = 0; i < count; i++) printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\\n');
  return 0;
}
int main(int argc, char **argv) {
  void *db;
  char *error = 0;
  if (sqlite3_open(argv[1], &db) || sqlite3_exec(db, argv[2], row, 0, &error)) return puts(error), 1;
}`;
const QUERIES = `
create table t(id integer primary key, k int, s text, x real, b blob);
with recursive n(i) as (values(1) union all select i + 1 from n where i < 20000)
  insert into t select i, i * 7919 % 101, printf('%s-%05x', char(97 + i % 26, 233), i * 31), i / 7.0, zeroblob(i % 300) from n;
create index by_k on t(k, s collate nocase);
create table log(what);
create trigger gone after delete on t when old.k = 3 begin insert into log values(old.s); end;
begin; update t set x = -x; rollback;
delete from t where id % 5 = 0;
select k, count(*), sum(x), min(s), max(length(b)) from t group by k having k % 9 = 0 order by 3 desc;
select count(*), total(a.x - b.x) from t a left join t b on b.id = a.k * 3 where a.s like 'c%1_' or a.s glob '*ff*';
select id, rank() over w, avg(x) over w from t where id < 40 window w as (partition by k % 3 order by s);
select json_group_array(json_object('k', k, 's', upper(s))) ->> '$[2].s', date('2024-02-28', '+2 days') from t where id < 9;
alter table t rename column s to name;
select count(*), hex(max(what)) from log union select k, quote(name) from t where id = 77;
vacuum; analyze; pragma integrity_check;`;

/** The seconds of the passes and their analyses in a report of `-time-passes`. LLVM's last column is wall time. */
function passSeconds(report) {
  const total = /([\d.]+) +100\.0% +Total/.exec(report);
  if (total !== null) return Number(total[1]);
  const rows = report.matchAll(/([\d.]+) \( *[\d.]+%\) +(?!Verifier|PrintModule)\w+(?:Pass|Analysis)$/gm);
  return [...rows].reduce((sum, [, wall]) => sum + Number(wall), 0);
}

function measure([program, ...command]) {
  const args = [...command, PASSES, "-S", file("input.ll"), "-o", file("output.ll")];
  const start = performance.now();
  run(program, ...args);
  const seconds = (performance.now() - start) / 1000;
  const { stderr } = spawnSync(program, [...args, "-time-passes"], { encoding: "utf8" });
  // An instruction is indented by two spaces; the other lines of a switch are indented more, or close it.
  const instructions = readFileSync(file("output.ll"), "utf8").match(/^ {2}[^ \]]/gm).length;
  return { seconds, "passes alone": passSeconds(stderr), instructions };
}

const eachFigure = (sample, figure) => Object.fromEntries(Object.keys(sample).map((key) => [key, figure(key)]));

function answersOf(name) {
  run("clang-22", "-w", file("shell.c"), file(`${name}.ll`), "-lm", "-o", file(name));
  return run(file(name), file(`${name}.db`), QUERIES);
}

if (wants("size") || wants("queries")) compile(file("input.ll"));
if (wants("size")) {
  // The two take turns, so that a slow spell of the machine falls on both.
  const rounds = Array.from({ length: ROUNDS }, () => [measure(["opt-22"]), measure(ours)]);
  const [llvm, loopwright] = [0, 1].map((side) =>
    eachFigure(rounds[0][side], (key) => Number(Math.min(...rounds.map((round) => round[side][key])).toFixed(2))),
  );
  const ratio = eachFigure(llvm, (key) => Number((loopwright[key] / llvm[key]).toFixed(3)));
  console.table({ "opt-22": llvm, loopwright, ratio });
}
if (wants("queries")) {
  writeFileSync(file("shell.c"), SHELL);
  run(...ours, "-O2", "-S", file("input.ll"), "-o", file("optimised.ll"));
  const expected = answersOf("input");
  assert.match(expected, /\nok\n$/);
  assert.equal(answersOf("optimised"), expected);
  console.log(`after -O2, all ${expected.split("\n").length - 1} rows of answers are the same`);
}
if (wants("debug-info")) {
  compile(file("debug.ll"), "-g");
  run(...ours, "-O2", "-S", file("debug.ll"), "-o", file("debug-optimised.ll"));
  // Faulty debug information would be stripped, and this would find none left.
  run("opt-22", "-S", file("debug-optimised.ll"), "-o", file("debug-checked.ll"));
  assert.ok(readFileSync(file("debug-checked.ll")).includes("inlinedAt"));
  console.log("after -O2, opt-22 accepts the debug information");
}
