// What became of each loop, as markup.
import { headline, placeName } from "../src/report/entries.ts";
import { capitalised, html } from "../src/report/html/markup.ts";
import { codeBlock, codeLine } from "../src/report/html/source.ts";
import { spacePicture } from "../src/report/html/space-picture.ts";
import { iterationSpaces } from "../src/report/iteration-space.ts";
import { busiestIn } from "../src/report/summary.ts";
import { BudgetExceededError, withBudget } from "../src/support/budget.ts";

const PICTURE_BUDGET = 100_000;

export function picturesOf({ result }, at) {
  const piece = result.kind === "optimised" && busiestIn(result.optimised, result.scop.extent.loops[at]);
  try {
    return piece ? withBudget(PICTURE_BUDGET, () => iterationSpaces(result.optimised, piece)).map(spacePicture) : [];
  } catch (error) {
    if (error instanceof BudgetExceededError) return [];
    throw error;
  }
}

export function verdictOf(name, finding, pictures = []) {
  const lines = finding.loops?.trimEnd().split("\n");
  return html`<article><h2>${name} <small>${placeName(finding)}</small></h2>
<p><strong class="${finding.status}">${capitalised(headline(finding))}:</strong> ${finding.message}.</p>
${pictures.length > 0 && html`<h3>Iteration space</h3>${pictures}`}
${lines && html`<h3>The new loops</h3>${codeBlock(lines.map((line) => html`<span>${codeLine(line)}</span>`))}`}</article>`
    .text;
}
