/** `tune --html`: the nests by their share of the time, each with its source. */
import { documentOf } from "../report/html/document.ts";
import { KEY, LEGEND } from "../report/html/key.ts";
import { capitalised, html, type Markup } from "../report/html/markup.ts";
import { excerpt } from "../report/html/source.ts";
import type { Comparison, RankedNest } from "./comparison.ts";
import { aboutNest, findings, gainText, percent, placeOf, worthListing } from "./wording.ts";

export function comparisonAsPage(comparison: Comparison, linesOf: (file: string) => readonly string[]): string {
  const row = (nest: RankedNest): Markup => {
    const source = excerpt({ code: "", ...nest }, linesOf);
    return html`<tr class="${nest.status}"><td>${percent(nest.share)}<div class="bar" style="width:${percent(nest.share)}"></div></td>
<td>${gainText(nest)}</td><td><h2>${nest.function} <small>${placeOf(nest)}</small></h2>
${aboutNest(nest).map((sentence) => html`<p>${capitalised(sentence)}</p>`)}
${source && html`<details><summary>Source</summary>${source}</details>`}</td></tr>\n`;
  };
  return documentOf(
    "What Loopwright does for this program",
    html`<p><code>${comparison.command.join(" ")}</code></p>${findings(comparison).map((line) => html`<p>${line}</p>`)}${LEGEND}${KEY}
<table><thead><tr><th>Share</th><th>Gain</th><th>Nest</th></tr></thead><tbody>${worthListing(comparison).map(row)}</tbody></table>
<p><a href="#top">↑ Top</a></p>`,
  );
}
