import { existsSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { shared } from "../helpers/oracles.ts";
import { errorIn, everything, llvmTests, reprint } from "./helpers.ts";

const numRuns = Number(process.env.LOOPWRIGHT_MUTATIONS ?? 2000);
const seed = Number(process.env.LOOPWRIGHT_SEED ?? 1);
const corpus = existsSync(shared) ? llvmTests("valid").filter(({ bytes }) => bytes.length < 8000) : [];
const tokensOf = (text) => text.replace(/^\s*;.*/gm, "").match(/[%@!#$]?[-\w.]+\s*|\S\s*/g) ?? [""];
const own = tokensOf(everything);
const others = corpus.map(({ bytes }) => tokensOf(bytes.toString()));

const position = fc.noBias(fc.nat());
const edit = fc.record({
  kind: fc.constantFrom("delete", "replace", "like", "insert", "byte", "cut"),
  at: position,
  from: position,
});

function mutate(original, edits) {
  const tokens = [...original];
  for (const { kind, at, from } of edits) {
    const index = at % tokens.length;
    // A token of the same kind mostly gets past the parser, and so reaches the verifier and the printer.
    const alike = original.filter((token) => token[0] === tokens[index][0]);
    if (kind === "delete") tokens[index] = " ";
    else if (kind === "replace") tokens[index] = own[from % own.length];
    else if (kind === "like") tokens[index] = alike[from % alike.length] ?? " ";
    else if (kind === "insert") tokens.splice(index, 0, original[from % original.length]);
    else if (kind === "byte") tokens[index] += String.fromCharCode(from % 256);
    else tokens.splice(index + 1, from % 40);
  }
  return tokens.join("");
}

it("finds only located errors in mutated files, and can read back whatever it accepts", { timeout: 3_600_000 }, () => {
  let accepted = 0;
  const file = position.map((index) =>
    index % 4 === 0 || others.length === 0 ? own : others[(index >> 2) % others.length],
  );
  const mutant = fc
    .tuple(file, fc.array(edit, { minLength: 1, maxLength: 2 }))
    .map(([tokens, edits]) => mutate(tokens, edits));
  const property = fc.property(mutant, (text) => {
    const bytes = Buffer.from(text, "latin1");
    if (errorIn(bytes) !== null) return;
    accepted++;
    reprint(reprint(bytes));
  });
  fc.assert(property, { seed, numRuns, endOnFailure: true, includeErrorInReport: true });
  expect(accepted).toBeGreaterThan(numRuns / 50);
  expect(accepted).toBeLessThan(numRuns / 2);
});
