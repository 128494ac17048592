// Bundles kernel() by itself, for pages to download. No object of the compiler's ever leaves kernel(), which a user's
// bundler cannot know. So a method that none of its code names can go, with all that only it needs, such as the text
// readers; and properties can have short names. The search is rapid type analysis (Bacon and Sweeney, 1996), with
// names in place of types.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { parse } from "acorn";
import { build } from "esbuild";
import { trimAcorn } from "./trim-acorn.mjs";

/** The language calls these by itself. */
const IMPLICIT = ["constructor", "toString", "valueOf", "toJSON", "next", "return"];
/** Functions and `.methods` that kernel()'s code names but never calls, by the reason why. */
const NEVER_CALLED = Object.values({
  "native targets and threads only": ["withPivotBlocks", "withThreads", "forkLoop"],
  "no set is printed": ["printDisjunctions", "printFunctions"],
  "the planner's trees have no such options": [
    "isolatedRanges",
    "scanIsolating",
    "extensionPieces",
    "expanded",
    ".unrolled",
  ],
  "nothing asks for a parametric optimum": ["lexOptimum", "pickBetter", "graphOf"],
  "only dominators and loops are kept": ["updatePostDominators", "updateRegions"],
  "JavaScript has no wide integers, exception edges or variable argument lists": [
    "wideOperation",
    "invokeToCall",
    "packRest",
    "startArguments",
    "nextArgument",
  ],
  "nor errno, global variables or variables to debug": [".keepErrno", ".segmentsOf", "describe", "partOf"],
  "nor these intrinsics": [".withOverflow", ".funnel", "isOfClass"],
}).flat();
/** The properties of our objects that users and engines see, and of theirs that no prototype lists. */
const SEEN_OUTSIDE = [
  ...["scope", "strict", "lastCall", "prepare", "compiled", "loops", "copiedBytes", "optimised", "reason"],
  ...["function", "line", "column", "initial", "maximum", "memory", "types", "isProxy", "value", "done", "cause"],
];

const property = (name) => `.${name}`;

/** A piece of code that is kept once all that it `needs` is mentioned by other kept code. */
const pieceOf = (node, needs) => ({ node, needs, mentions: [] });

class Survey {
  /** The top-level statements, and their classes' methods. */
  pieces = [];
  /** The names of members and of the keys of object literals. */
  declared = new Set();
  /** Any of these may be used as a key. */
  strings = new Set();

  constructor(text) {
    for (const statement of parse(text, { ecmaVersion: "latest", sourceType: "module" }).body) {
      const { id } = statement.declarations?.length === 1 ? statement.declarations[0] : statement;
      this.add(statement, statement, id?.type === "Identifier" ? [id.name] : []);
    }
  }

  add(node, inside, needs) {
    const piece = pieceOf(node, needs);
    this.pieces.push(piece);
    this.visit(inside, piece);
  }

  visit(node, piece) {
    const { type } = node;
    if (type === "Identifier") return piece.mentions.push(node.name);
    if (type === "Literal" || type === "TemplateElement") {
      const text = type === "Literal" ? node.value : node.value.cooked;
      this.strings.add(text);
      return piece.mentions.push(property(text));
    }
    if (type === "MemberExpression" && !node.computed) {
      piece.mentions.push(property(node.property.name));
      return this.visit(node.object, piece);
    }
    if (type === "ObjectPattern") piece.mentions.push(...node.properties.map(({ key }) => property(key?.name)));
    if (type === "ObjectExpression" || type === "ClassBody")
      for (const { key } of node.properties ?? node.body) this.declared.add(key?.name);
    if (type === "MethodDefinition" && !node.computed && node.key.type === "Identifier")
      return this.add(node, node.value, [...piece.needs, property(node.key.name)]);
    for (const child of Object.values(node))
      if (Array.isArray(child)) for (const item of child) item && this.visit(item, piece);
      else if (child?.type) this.visit(child, piece);
  }

  /** In the order of the text. */
  unreachable() {
    const mentioned = new Set(IMPLICIT.map(property));
    const unreached = new Set(this.pieces);
    for (let before = Infinity; unreached.size < before; ) {
      before = unreached.size;
      for (const piece of unreached) {
        if (!piece.needs.every((name) => mentioned.has(name))) continue;
        unreached.delete(piece);
        for (const name of piece.mentions) if (!NEVER_CALLED.includes(name)) mentioned.add(name);
      }
    }
    return [...unreached].map(({ node }) => node);
  }
}

function without(nodes, text) {
  let [kept, from] = ["", 0];
  for (const { start, end } of nodes) {
    if (start < from) continue;
    kept += text.slice(from, start);
    from = end;
  }
  return kept + text.slice(from);
}

/** The properties of the language's own objects, and of acorn's options and trees. */
function foreignNames() {
  const valuesOf = (object) => Object.values(Object.getOwnPropertyDescriptors(object)).map(({ value }) => value);
  const classes = [...valuesOf(globalThis), ...valuesOf(WebAssembly), Object.getPrototypeOf(Int8Array)];
  const acorn = readFileSync(createRequire(import.meta.url).resolve("acorn"), "utf8");
  const holders = classes.flatMap((holder) => [holder ?? {}, holder?.prototype ?? {}]);
  return [...holders.flatMap((holder) => Object.getOwnPropertyNames(holder)), ...acorn.match(/\w+/g)];
}

/** Gives the names that it exports. */
export async function bundleKernel(entry, outfile) {
  const options = { bundle: true, format: "esm", platform: "neutral", target: "es2023", external: ["acorn"] };
  const [{ text }] = (await build({ ...options, entryPoints: [entry], minifyWhitespace: true, write: false }))
    .outputFiles;
  const survey = new Survey(text);
  const stale = NEVER_CALLED.filter((name) => !survey.pieces.some(({ needs }) => needs.at(-1) === name));
  if (stale.length > 0) throw new Error(`NEVER_CALLED lists what is not in the bundle: ${stale.join(", ")}`);
  const reserved = new Set([...SEEN_OUTSIDE, ...survey.strings, ...foreignNames()]);
  // A key that no code spells out belongs to a table, which is searched for words from elsewhere.
  const spelt = new Set(survey.pieces.flatMap(({ mentions }) => mentions));
  const renamed = [...survey.declared].filter((name) => name && spelt.has(property(name)) && !reserved.has(name));
  const { metafile } = await build({
    ...options,
    stdin: { contents: without(survey.unreachable(), text), resolveDir: "." },
    external: [],
    plugins: [trimAcorn],
    outfile,
    minify: true,
    mangleProps: new RegExp(`^(${renamed.join("|")})$`),
    metafile: true,
  });
  return metafile.outputs[outfile].exports;
}
