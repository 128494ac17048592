/**
 * The name that a function has in its source, read from its symbol: Itanium's mangling (C++ ABI, section 5.1), which
 * Rust borrows, Microsoft's and Flang's. Types are skipped, not decoded.
 */

/** The tokens of Itanium's types that hold digits or a capital which opens nothing, and then any one character. */
const TYPE_TOKEN = /S[0-9A-Z]*_|T\d*_|A\d*_|Dv\d+_|L[a-z]n?[\da-f]*E|Ul|D[a-zA-Z]|\d+|./y;
const OPENERS = ["I", "N", "J", "X", "F", "L", "Z", "Ul", "Dt", "DT"];

function itaniumPath(symbol: string): string[] {
  const [prefix, nested] = /^_ZZ*L?(N[rVK]*[RO]?)?/.exec(symbol) ?? [""];
  const path: string[] = [];
  let [at, depth, previous] = [prefix.length, 0, ""];
  while (at < symbol.length) {
    TYPE_TOKEN.lastIndex = at;
    const [token] = TYPE_TOKEN.exec(symbol) ?? ["E"];
    at += token.length;
    if (/^\d/.test(token) && !/^[CD]$/.test(previous)) {
      const name = symbol.slice(at, at + Number(token));
      at += name.length;
      // `B` brings an ABI tag.
      if (depth === 0 && previous !== "B" && !/^_GLOBAL__N|^h[\da-f]{16}$/.test(name)) path.push(name);
      if (depth === 0 && nested === undefined) break;
    } else if (token === "E" && depth-- === 0) break;
    else if (depth > 0 ? OPENERS.includes(token) : token === "I") depth++;
    else if (depth === 0 && symbol.startsWith("St", at - 1)) {
      path.push("std");
      at++;
    } else if (depth === 0 && /^[CD]$/.test(token)) path.push(`${token === "D" ? "~" : ""}${path.at(-1)}`);
    else if (depth === 0 && /^[a-z]$/.test(token)) return [...path, "operator"];
    previous = token;
  }
  return path;
}

/** Its namespaces and classes, then its own name. A lambda, or the body of an OpenMP loop, has that of its function. */
export function sourcePath(symbol: string): string[] {
  if (symbol.startsWith("_Z")) return itaniumPath(symbol);
  if (symbol.startsWith("?")) {
    const names = symbol.slice(1).split("@@")[0].split("@");
    // What follows the name of a template is its arguments.
    const kept = names.filter((name, at) => !names[at - 1]?.startsWith("?$") && !name.startsWith("?A0x"));
    return kept.map((name) => name.replace(/^\?\$/, "")).reverse();
  }
  const fortran = /^_Q(?:M([a-z\d_]+))?(?:F[a-z\d_]*)?P([a-z\d_]+)$/.exec(symbol);
  return fortran === null ? [symbol.split(".")[0]] : fortran.slice(1).filter((name) => name !== undefined);
}

/** Whether `name` is the symbol, or the source's name with as many of its qualifiers as the user cares to give. */
export function isNamed(symbol: string, name: string): boolean {
  const wanted = name
    .replace(/<[^:]*>|(?<=operator)\W.*|\(.*/g, "")
    .split("::")
    .filter((part) => part !== "");
  return (
    name === symbol || (wanted.length > 0 && `::${sourcePath(symbol).join("::")}`.endsWith(`::${wanted.join("::")}`))
  );
}
