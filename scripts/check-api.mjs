// Compares the exported API with its snapshot, and fails if a line of that has changed or gone. `--update` rewrites it.
// A line is a declaration or one member, so that an addition disturbs no other line. Types that exported signatures
// mention are listed too, since users depend on them without naming them. It reads the output of `npm run prepare`.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { API, SymbolFlags } from "typescript/sync";

const SNAPSHOT = "test/package/api.txt";
const TYPES = resolve("dist/types");
const DECLARATIONS = ["Class", "Interface", "TypeAlias", "Enum", "Function", "Variable"].map(
  (kind) => SyntaxKind[`${kind}Declaration`],
);

const { name: packageName, exports } = JSON.parse(readFileSync("package.json", "utf8"));
// Only code that a build has written imports the runtime.
const entries = Object.entries(exports)
  .filter(([path]) => path !== "./runtime")
  .map(([path, { types }]) => [packageName + path.slice(1), resolve(types)]);
const api = new API();
const program = api.createProgram(
  entries.map(([, file]) => file),
  { types: [] },
);
const { checker } = program.getProject();
const lines = new Set();
const reached = new Set();

const targetOf = (symbol) => (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const isPrivate = (member) => /^(private |#)/.test(member.getText());

/** On one line, without comments or anything that says where the declaration is. */
function plain(text) {
  return text
    .replace(/\/\*.*?\*\/|import\("[^"]*"\)\./gs, "")
    .replace(/^(export )?(declare )?/, "")
    .replace(/\s+/g, " ")
    .trim();
}

function reachNamesIn(node) {
  const symbol = node.kind === SyntaxKind.Identifier ? checker.getSymbolAtLocation(node) : undefined;
  if (symbol) reached.add(targetOf(symbol));
  node.forEachChild((child) => void reachNamesIn(child));
}

function describe(declaration) {
  const { members, name } = declaration;
  const text = declaration.getText();
  lines.add(`${name.text}: ${plain(members ? text.slice(0, members.pos - declaration.getStart() - 1) : text)}`);
  for (const member of members ?? []) if (!isPrivate(member)) lines.add(`${name.text}. ${plain(member.getText())}`);
  reachNamesIn(declaration);
}

for (const [entry, file] of entries) {
  for (const symbol of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))) {
    reached.add(targetOf(symbol));
    lines.add(`"${entry}" exports type ${symbol.name}`);
  }
  for (const name of Object.keys(await import(entry))) {
    lines.delete(`"${entry}" exports type ${name}`);
    lines.add(`"${entry}" exports ${name}`);
  }
}
// A set's iterator also visits what is added meanwhile.
for (const symbol of reached) {
  const ours = symbol.declarations.filter(({ kind }) => DECLARATIONS.includes(kind)).map((handle) => handle.resolve());
  for (const declaration of ours) if (declaration.getSourceFile().fileName.startsWith(TYPES)) describe(declaration);
}
api.close();

if (process.argv.includes("--update")) writeFileSync(SNAPSHOT, `${[...lines].sort().join("\n")}\n`);
const promised = new Set(readFileSync(SNAPSHOT, "utf8").trim().split(/\r?\n/));
const lost = [...promised].filter((line) => !lines.has(line));
const added = [...lines].filter((line) => !promised.has(line)).sort();
for (const line of lost) console.log(`- ${line}`);
for (const line of added) console.log(`+ ${line}`);
console.log(`${SNAPSHOT}: ${promised.size} lines, ${lost.length} changed or gone, ${added.length} new`);
if (lost.length + added.length > 0) console.log("If no user's program can break, run: npm run api:update");
if (lost.length > 0) process.exitCode = 1;
