// An esbuild plugin that takes acorn in without its checker of regular expressions, which with its Unicode tables is a
// quarter of it. kernel() parses only the text of functions that the engine has accepted already.
import { readFileSync } from "node:fs";
import { parse } from "acorn";

const CHECKER =
  /RegExpValidationState|BranchID|\.regexp_|\.validateRegExp|UnicodeData|ecma\d+(Binary|Script)|CategoryValues/;

function trimmed(text) {
  const mentionsChecker = ({ start, end }) => CHECKER.test(text.slice(start, end));
  // The lexer's method for regular expressions stays, less the statements that call the checker.
  const partsOf = (node) =>
    node.expression?.left?.property?.name === "readRegexp"
      ? node.expression.right.body.body.filter((part) => /\bstate\b/.test(text.slice(part.start, part.end)))
      : [node].filter(mentionsChecker);
  const cuts = parse(text, { ecmaVersion: "latest", sourceType: "module" }).body.flatMap(partsOf);
  return cuts.reduceRight((rest, { start, end }) => rest.slice(0, start) + rest.slice(end), text);
}

export const trimAcorn = {
  name: "trim-acorn",
  setup(build) {
    build.onLoad({ filter: /acorn\.mjs$/ }, ({ path }) => {
      const licence = readFileSync(`${path.replace(/dist.acorn\.mjs$/, "")}LICENSE`, "utf8");
      return { contents: `/*! acorn: ${licence}*/\n${trimmed(readFileSync(path, "utf8"))}` };
    });
  },
};
