// Installs the package as users do, from a tarball and from a git URL, and tries what they try first.
// It needs git, clang and the npm registry, and works on a copy, so uncommitted changes are checked too.
// Usage: node scripts/check-package.mjs [tarball] [git]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const SHIPPED =
  /^(package\.json|(README|CHANGELOG)\.md|LICENSE|(docs|examples)\/.*|dist\/(?!.*[/.](test|bench)[/.]).*)$/;
const SOURCES = { tarball: pack, git: (repository) => `git+${pathToFileURL(repository)}` };
const tool = (name) => resolve("node_modules", ".bin", name);
const scratch = mkdtempSync(join(tmpdir(), "loopwright-package-"));

function run(cwd, program, ...args) {
  try {
    return execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** A repository of one commit, with the files of the working tree that git does not ignore. */
function copyRepository() {
  const copy = join(scratch, "repository");
  const files = run(".", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter(existsSync)) cpSync(file, join(copy, file));
  run(copy, "git", "init");
  run(copy, "git", "add", "--all");
  run(copy, "git", "-c", "user.name=check", "-c", "user.email=", "commit", "--no-gpg-sign", "--message=Copy");
  return copy;
}

function pack(repository) {
  symlinkSync(resolve("node_modules"), join(repository, "node_modules"));
  const report = run(repository, "npm", "pack", "--json", "--foreground-scripts=false", "--pack-destination", scratch);
  const [{ filename, files }] = JSON.parse(report);
  const strays = files.map(({ path }) => path).filter((path) => !SHIPPED.test(path));
  assert.deepEqual(strays, [], "the tarball holds more than the product");
  const tarball = join(scratch, filename);
  run(scratch, tool("publint"), "run", "--strict", tarball);
  run(scratch, tool("attw"), tarball, "--profile", "node16", "--exclude-entrypoints", "register", "runtime");
  console.log(`${filename}: ${files.length} files; publint and attw pass`);
  return tarball;
}

function tryCommands(project) {
  const npx = (...args) => run(project, "npx", "--no", "--", ...args);
  assert.match(npx("loopwright", "--version"), /^loopwright \d/);
  for (const compiler of [["loopwright", "cc"], ["lwcc"]]) {
    npx(...compiler, "-O3", "-lw-fatal-errors", "-lw-count-runs=runs", "product.c", "-o", "product");
    assert.equal(run(project, "./product"), "1 optimised run, 512\n");
  }
  assert.match(npx("lwc++", "--version"), /clang version.*\nloopwright \d/s);
  assert.match(npx("loopwright", "explain", "product.c"), /^product\.c:8:3: in product: optimised/m);
  assert.match(npx("loopwright", "view", "-function=product", "product.c"), /<svg/);
}

/** The declarations are checked too, and with no types but TypeScript's own. */
function tryLibrary(project) {
  run(project, tool("tsc"), "--strict", "--skipLibCheck", "false", "--module", "nodenext", "library.mts");
  run(project, process.execPath, "library.mjs");
  run(project, tool("tsc"), "--strict", "--skipLibCheck", "false", "--module", "node16", "plugins.cts");
  run(project, process.execPath, "plugins.cjs");
  const forBundlers = ["--noEmit", "--module", "preserve", "--moduleResolution", "bundler"];
  run(project, tool("tsc"), "--strict", ...forBundlers, "library.mts", "plugins.cts");
}

/** The README's commands for C, from a global installation. */
function tryReadme(source) {
  const prefix = mkdtempSync(join(scratch, "global "));
  const [, commands] = /^## Use\n.*?```sh\n(.*?)```/ms.exec(readFileSync("README.md", "utf8"));
  const script = `export npm_config_prefix="$PWD" PATH="$PWD/bin:$PATH"
    npm install --global --prefer-offline --no-audit --no-fund "$0"
    ${commands}`;
  assert.match(run(prefix, "sh", "-ec", script, source), /The two runs had the same.*calls ran fast/s);
  console.log("the README's commands work");
}

function tryInstalled(source) {
  const project = mkdtempSync(join(scratch, "café "));
  writeFileSync(join(project, "package.json"), "{}");
  run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", source);
  for (const file of readdirSync("test/package/user")) cpSync(join("test/package/user", file), join(project, file));
  tryCommands(project);
  tryLibrary(project);
  console.log(`${source}: the commands, the library and its types work`);
}

try {
  const repository = copyRepository();
  const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SOURCES);
  for (const name of wanted) {
    const source = SOURCES[name](repository);
    tryInstalled(source);
    if (name === "tarball") tryReadme(source);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
