/** `explain --html`: one page that needs no network. Pictures are folded away when there are many nests. */
import type { IRFunction } from "../../ir/index.ts";
import { BudgetExceededError, withBudget } from "../../support/budget.ts";
import { type Entry, type Finding, fullPlace, headline, type Illustrator, placeName } from "../entries.ts";
import { drawer, graphOf } from "../graphs.ts";
import { iterationSpaces } from "../iteration-space.ts";
import { guessesOf, innerWorthListing, obstaclesOf, type Report, summaryOf, worthListing } from "../overview.ts";
import { busiestIn } from "../summary.ts";
import type { TextOptions } from "../text.ts";
import { documentOf } from "./document.ts";
import { FILTER, SCRIPT, searchable } from "./filter.ts";
import { KEY, LEGEND } from "./key.ts";
import { type Content, capitalised, html, Markup } from "./markup.ts";
import { scheduleTree } from "./schedule.ts";
import { codeBlock, codeLine, excerpt, wholeFile } from "./source.ts";
import { spacePicture } from "./space-picture.ts";

const MOST_NESTS_UNFOLDED = 4;
const MOST_BLOCKS = 200;
const PICTURE_BUDGET = 100_000;
/** Beside the source there is little room, so a loop's comment goes above it. */
const LOOP_COMMENT = /^( *)(for .*) {2}(\/\/.*)$/gm;
/** Graphviz measures in points, and its default letters are large beside the page's. */
const GRAPH_SCALE = 0.8;

/** Without the prologue, and without the ids, which would repeat from one graph to the next. */
function inlined(svg: string): Markup {
  const bare = svg.slice(svg.indexOf("<svg")).replace(/<!--.*?-->\n|<title>.*?<\/title>\n|(?<=<g) id="\w+"/g, "");
  return new Markup(
    bare.replace(
      /width="(\d+)pt" height="\d+pt"/,
      (_, width) => `role="img" aria-label="Control flow" width="${Math.round(width * GRAPH_SCALE)}"`,
    ),
  );
}

function titled(title: string, content: Content): Markup {
  return html`<div><h3>${title}</h3>${content}</div>`;
}

/** A browser that runs scripts skips over `noscript` as plain text, so a long page loads quickly. Unfolding parses it. */
function folded(title: string, content: Content, isUnfolded: boolean): Markup {
  if (isUnfolded) return html`<details open><summary>${title}</summary>${content}</details>`;
  return html`<details><summary>${title}</summary><noscript>${content}</noscript></details>`;
}

export class Page {
  private readonly pictures = new Map<Finding, Markup[]>();
  /** The control flow of a function, as DOT, is taken at its first outcome: no code has changed by then. */
  private readonly flows = new Map<Finding, { readonly dot: string | undefined }>();
  private readonly flowsOfFunctions = new WeakMap<IRFunction, { readonly dot: string | undefined }>();

  readonly illustrate: Illustrator = (finding, { function: fn, result }, at, locate) => {
    const flow = this.flowsOfFunctions.get(fn) ?? {
      dot: fn.blockCount > MOST_BLOCKS ? undefined : graphOf(fn, "regions", false),
    };
    this.flowsOfFunctions.set(fn, flow);
    this.flows.set(finding, flow);
    if (result.kind !== "optimised") return;
    const { optimised, scop } = result;
    const pictures = at === 0 ? [titled("Schedule tree", scheduleTree(optimised, locate))] : [];
    const piece = busiestIn(optimised, scop.extent.loops[at]);
    try {
      const spaces = piece ? withBudget(PICTURE_BUDGET, () => iterationSpaces(optimised, piece)) : [];
      if (spaces.length > 0) pictures.push(titled("Iteration space", spaces.map(spacePicture)));
    } catch (error) {
      if (!(error instanceof BudgetExceededError)) throw error;
      pictures.push(titled("Iteration space", "It is too intricate to draw."));
    }
    this.pictures.set(finding, pictures);
  };

  private body(finding: Finding, { linesOf }: TextOptions, isUnfolded: boolean, flow?: Markup): Markup {
    const { loops, assumes = [], sharedWith } = finding;
    const source = excerpt(finding, linesOf);
    const listing = loops
      ?.trimEnd()
      .replace(LOOP_COMMENT, "$1$3\n$1$2")
      .split("\n")
      .map((line) => html`<span>${codeLine(line)}</span>`);
    const pictures = [
      ...(this.pictures.get(finding) ?? []),
      ...(flow ? [titled("Control flow and regions", flow)] : []),
    ];
    const obstacles = obstaclesOf(finding).map(({ message, advice, cause, repeats }, at) => {
      const also = at > 0 && `Also, ${cause ? `at line ${cause.line}, ` : ""}${message}.`;
      const sentences = [also, repeats, advice && `To change that: ${advice}.`].filter(Boolean);
      return sentences.length > 0 && html`<p>${sentences.join(" ")}</p>`;
    });
    return html`${obstacles}
${sharedWith && html`<p>Its new loops are among those of the nest at ${placeName(sharedWith)}.</p>`}
<div class="beside">${source && titled("As written", source)}${listing && titled("The new loops", codeBlock(listing))}</div>
${assumes.length > 0 && titled("The new loops run when", html`<ul>${assumes.map((each) => html`<li>${each}</li>`)}</ul>`)}
${pictures.length > 0 && folded("Pictures", html`<div class="pictures">${pictures}</div>`, isUnfolded)}`;
  }

  private async articles(
    entries: readonly Entry[],
    anchors: ReadonlyMap<Finding, string>,
    options: TextOptions,
  ): Promise<Markup[]> {
    const draw = await drawer();
    const drawnAt = new Map<object, Entry>();
    const flowOf = (entry: Entry): Markup | undefined => {
      const flow = this.flows.get(entry);
      if (flow === undefined) return undefined;
      if (flow.dot === undefined)
        return html`<p>The function has over ${MOST_BLOCKS} blocks. <code>loopwright view</code> draws it.</p>`;
      const earlier = drawnAt.get(flow);
      if (earlier) return html`<p>See <a href="#${anchors.get(earlier)}">the function's first nest</a>.</p>`;
      drawnAt.set(flow, entry);
      return html`<label class="zoom"><input type="checkbox"> Full size</label><div class="flow">${inlined(draw(flow.dot))}</div>`;
    };
    const isUnfolded = entries.length <= MOST_NESTS_UNFOLDED;
    const verdict = (finding: Finding): Markup =>
      html`<strong class="${finding.status}">${capitalised(headline(finding))}:</strong> ${finding.message}.`;
    return entries.map((entry) => {
      const inner = innerWorthListing(entry).map(
        (finding) =>
          html`<section id="${anchors.get(finding)}" ${searchable(finding, entry)}><p>Inside ${entry.function}, at ${placeName(finding)}. ${verdict(finding)}</p>${this.body(finding, options, isUnfolded)}</section>`,
      );
      const guesses = guessesOf(entry);
      return html`<article id="${anchors.get(entry)}" ${searchable(entry, entry)}><h2>${entry.function} <small>${fullPlace(entry)}</small></h2>
<p>${verdict(entry)}</p>${guesses && html`<p class="dim">${guesses}</p>`}
<div class="own">${this.body(entry, options, isUnfolded, flowOf(entry))}</div>${inner}</article>\n`;
    });
  }

  async render(report: Report, options: TextOptions): Promise<string> {
    const { linesOf } = options;
    const entries = worthListing(report);
    const anchors = new Map<Finding, string>();
    const links = entries.flatMap((entry, at) =>
      [entry, ...innerWorthListing(entry)].map((finding, within) => {
        anchors.set(finding, within === 0 ? `nest${at}` : `nest${at}-${within}`);
        const place = report.files.length > 1 ? fullPlace(finding).replace(/.*\//, "") : placeName(finding);
        return html`<a class="${finding.status}" href="#${anchors.get(finding)}" title="${headline(finding)}">${within > 0 && "↳ "}${entry.function} <span class="dim">${place}</span></a>`;
      }),
    );
    const files = [...new Set(entries.flatMap(({ location }) => location?.file ?? []))].filter(
      (each) => linesOf(each).length > 0,
    );
    const sources = files.map((each) =>
      folded(`All of ${each}, with its nests marked`, wholeFile(each, linesOf(each), anchors), false),
    );
    return documentOf(
      `The loops of ${report.files.length === 1 ? report.files[0] : `${report.files.length} files`}`,
      html`${summaryOf(report).map((sentence) => html`<p>${sentence}</p>`)}
<p>Flags: ${report.flags.length > 0 ? html`<code>${report.flags.join(" ")}</code>` : "none"}</p>
${LEGEND}${KEY}${FILTER}<nav aria-label="Nests">${links}</nav><p id="none" hidden>No nest matches.</p>
${sources.length > MOST_NESTS_UNFOLDED ? html`<details><summary>The whole files</summary>${sources}</details>` : sources}
<main>${await this.articles(entries, anchors, options)}</main><script>${new Markup(SCRIPT)}</script>`,
    );
  }
}
