/** The bar that stays at the top of the page, and the script that filters and unfolds. The page reads well without. */
import { type Entry, type Finding, headline } from "../entries.ts";
import { obstaclesOf } from "../overview.ts";
import { html, type Markup } from "./markup.ts";

export const FILTER = html`<form hidden>
<input name="words" type="search" placeholder="Function, file, line or reason" aria-label="Filter by function, file, line or reason">
<select name="status" aria-label="Filter by result"><option value="">All nests</option><option value="optimised">Optimised</option>
<option value="left-alone">Left as written</option><option value="refused">Not optimised</option></select>
<a href="#top">↑ Top</a></form>`;

/** The attributes by which the script finds an entry, or a finding inside it. */
export function searchable(finding: Finding, entry: Entry): Markup {
  const { status, location, lastLine = location?.line } = finding;
  const reasons = obstaclesOf(finding).flatMap(({ code, message }) => [code, message]);
  const words = [entry.function, location?.file, headline(finding), ...reasons].join(" ").toLowerCase();
  return html`data-status="${status}" data-words="${words}" data-from="${location?.line}" data-to="${lastLine}"`;
}

export const SCRIPT = String.raw`
document.addEventListener("toggle", ({ target }) => {
  const folded = target.querySelector(":scope > noscript");
  if (folded) folded.outerHTML = folded.textContent;
}, true);
const form = document.forms[0];
const links = [...document.querySelectorAll("nav a")];
const nestOf = (hash) => (hash.startsWith("#nest") ? document.getElementById(hash.slice(1)) : null);
form.hidden = links.length < 2;
form.onsubmit = (event) => event.preventDefault();
// A number is a line, alone, after "line" or after a file's name. The nest that a link leads to is always shown.
function filter(linked) {
  const [, words, line] = /^(.*?)(?:(?:^|\s|:)(?:line )?(\d+))?$/.exec(form.words.value.toLowerCase().trim());
  const matches = ({ dataset }) =>
    dataset.status.includes(form.status.value) &&
    (dataset.words.includes(form.words.value.toLowerCase().trim()) && !/^\d+$/.test(form.words.value.trim()) ||
      line !== undefined && dataset.words.includes(words) && +dataset.from <= +line && +line <= +dataset.to);
  for (const link of links) {
    const nest = nestOf(link.hash);
    link.hidden = !matches(nest);
    nest.hidden = link.hidden && nest !== linked;
    // An entry comes before its inner nests. For their sake it keeps its heading.
    if (nest.matches("article")) nest.querySelector(".own").hidden = nest.hidden;
    else if (!nest.hidden) nest.parentElement.hidden = false;
  }
  document.querySelector("#none").hidden = links.some((link) => !link.hidden);
}
form.oninput = () => filter(null);
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (link) filter(nestOf(link.hash));
});
addEventListener("hashchange", () => {
  const linked = nestOf(location.hash);
  if (linked?.hidden) {
    filter(linked);
    linked.scrollIntoView();
  }
});
// After Back, the browser refills the form without an event, and only once the page has been shown.
addEventListener("pageshow", () => setTimeout(() => filter(nestOf(location.hash))));
`;
