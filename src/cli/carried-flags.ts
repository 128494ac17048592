/**
 * Our flags, carried in preprocessed source. ccache and distcc preprocess a file first, and know nothing of them:
 * distcc drops those that start with `-l`, and neither looks into a file that one names.
 *
 * They go in a line marker at the end, which clang passes over. If they name no file it is `<like this>`, which ccache
 * only hashes. Otherwise ccache takes it for a header, cannot find it, and so preprocesses every time.
 */
import { createHash, randomUUID } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { InputError } from "../support/located-error.ts";
import { toBytes } from "../toolchain/raw-bytes.ts";
import type { Flag } from "./command-line.ts";
import { LOOP_FLAGS } from "./loop-flags.ts";

const MARKER = /\n# 1 "<?loopwright-1:([\w=-]*):(\w*)[^\n]*"\r?\n$/;

const nameAndValue = (arg: string): string[] => arg.replace(/^--?/, "").split(/=(.*)/s);

function pathKindOf(arg: string): Flag<unknown>["path"] {
  const flags: Flag<unknown>[] = Object.values(LOOP_FLAGS);
  return flags.find(({ names }) => names.includes(nameAndValue(arg)[0]))?.path;
}

/** Of all that the flags' paths stand for: what an input holds, and the very place of an output. "" for none. */
function digestOfPaths(flags: readonly string[]): string {
  const paths = flags.filter(pathKindOf);
  const hash = createHash("sha1");
  for (const flag of paths) {
    const [name, path = ""] = nameAndValue(flag);
    hash.update(`${name}\0`);
    if (pathKindOf(flag) === "output") hash.update(`${hostname()}\0${resolve(path)}\0`);
    else {
      const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
      for (const entry of isFolder ? readdirSync(path).sort() : [""]) {
        const file = entry === "" ? path : join(path, entry);
        if (statSync(file, { throwIfNoEntry: false })?.isFile()) hash.update(`${entry}\0`).update(readFileSync(file));
      }
    }
  }
  return paths.length === 0 ? "" : hash.digest("hex");
}

export function trailerOf(flags: readonly string[]): string {
  const plain = Buffer.from(flags.filter((flag) => !pathKindOf(flag)).join("\0")).toString("base64url");
  const digest = digestOfPaths(flags);
  // A cache would not write what such a flag asks for, so it must never find the same text again.
  const nonce = flags.some((flag) => pathKindOf(flag) === "output") ? `:${randomUUID()}` : "";
  const name = `loopwright-1:${plain}:${digest}${nonce}`;
  return `\n# 1 "${digest === "" ? `<${name}>` : name}"\n`;
}

/**
 * The flags with which the files among `args` were preprocessed. A path is never taken from a source: `own` must name
 * the same, or this fails, and then distcc compiles at home.
 */
export function carriedFlags(args: readonly string[], own: readonly string[]): string[] {
  return args.flatMap((arg, index) => {
    const isInput = /^[^-].*\.ii?$/s.test(arg) && args[index - 1] !== "-o";
    if (!isInput || !statSync(toBytes(arg), { throwIfNoEntry: false })?.isFile()) return [];
    const text = readFileSync(toBytes(arg));
    const [, plain, digest] = MARKER.exec(text.toString("latin1", text.lastIndexOf("\n#"))) ?? [];
    if (plain === undefined) return [];
    if (digest !== "" && digest !== digestOfPaths(own))
      throw new InputError(
        `'${arg}' was preprocessed with -lw- flags that name files, so it needs the same flags and files`,
      );
    const flags = Buffer.from(plain, "base64url").toString().split("\0");
    return flags.filter((flag) => /^--?lw-/.test(flag) && !pathKindOf(flag));
  });
}

/** Clang's flags that list the files which ours read in a file of dependencies, for make and for ccache's depend mode. */
export function dependencyFlags(flags: readonly string[]): string[] {
  const paths = flags.filter((flag) => pathKindOf(flag) === "input").map((flag) => nameAndValue(flag)[1] ?? "");
  const entries = paths.flatMap((path) => {
    const found = statSync(path, { throwIfNoEntry: false });
    return found?.isDirectory() ? [path, ...readdirSync(path).map((name) => join(path, name))] : found ? [path] : [];
  });
  const listing = entries.flatMap((path) => ["-Xclang", `-fdepfile-entry=${path}`]);
  return listing.length === 0 ? [] : ["--start-no-unused-arguments", ...listing, "--end-no-unused-arguments"];
}
