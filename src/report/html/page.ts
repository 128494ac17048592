/** `explain --html`: one page that needs no network. Pictures are folded away when there are many nests. */
import type { IRFunction } from "../../ir/index.ts";
import { BudgetExceededError, withBudget } from "../../support/budget.ts";
import { type Entry, type Finding, headline, type Illustrator, overallStatus, placeName, tally } from "../entries.ts";
import { drawer, graphOf } from "../graphs.ts";
import { iterationSpaces } from "../iteration-space.ts";
import { busiestIn } from "../summary.ts";
import type { TextOptions } from "../text.ts";
import { type Content, highlighted, html, Markup } from "./markup.ts";
import { scheduleTree } from "./schedule.ts";
import { codeBlock, excerpt, wholeFile } from "./source.ts";
import { spacePicture } from "./space-picture.ts";
import { SCRIPT, STYLE } from "./style.ts";

const MOST_NESTS_UNFOLDED = 4;
const MOST_BLOCKS = 200;
const PICTURE_BUDGET = 100_000;
/** Beside the source there is little room, so a loop's comment goes above it. */
const LOOP_COMMENT = /^( *)(for .*) {2}(\/\/.*)$/gm;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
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
    const { advice, loops, assumes = [], sharedWith } = finding;
    const source = excerpt(finding, linesOf);
    const listing = loops
      ?.trimEnd()
      .replace(LOOP_COMMENT, "$1$3\n$1$2")
      .split("\n")
      .map((line) => html`<span>${highlighted(line)}</span>`);
    const pictures = [
      ...(this.pictures.get(finding) ?? []),
      ...(flow ? [titled("Control flow and regions", flow)] : []),
    ];
    return html`${advice && html`<p>To change that: ${advice}.</p>`}
${sharedWith && html`<p>Its new loops are among those of the nest at ${placeName(sharedWith)}.</p>`}
<div class="beside">${source && titled("As written", source)}${listing && titled("The new loops", codeBlock(listing))}</div>
${assumes.length > 0 && titled("The original loops run instead, unless", html`<ul>${assumes.map((each) => html`<li>${each}</li>`)}</ul>`)}
${pictures.length > 0 && folded("Pictures", html`<div class="pictures">${pictures}</div>`, isUnfolded)}`;
  }

  private async articles(entries: readonly Entry[], options: TextOptions): Promise<Markup[]> {
    const draw = await drawer();
    const drawnAt = new Map<object, number>();
    const flowOf = (entry: Entry, at: number): Markup | undefined => {
      const flow = this.flows.get(entry);
      if (flow === undefined) return undefined;
      if (flow.dot === undefined)
        return html`<p>The function has over ${MOST_BLOCKS} blocks. <code>loopwright view</code> draws it.</p>`;
      const earlier = drawnAt.get(flow);
      if (earlier !== undefined) return html`<p>See <a href="#nest${earlier}">the function's first nest</a>.</p>`;
      drawnAt.set(flow, at);
      return html`<div class="flow" tabindex="0">${inlined(draw(flow.dot))}</div>`;
    };
    const isUnfolded = entries.length <= MOST_NESTS_UNFOLDED;
    const verdict = (finding: Finding): Markup =>
      html`<strong class="${overallStatus(finding)}">${headline(finding).replace(/^./, (first) => first.toUpperCase())}:</strong> ${finding.message}.`;
    return entries.map((entry, at) => {
      const { location } = entry;
      const inner = entry.inner.map(
        (finding) =>
          html`<section><p>Inside it, at ${placeName(finding)}. ${verdict(finding)}</p>${this.body(finding, options, isUnfolded)}</section>`,
      );
      const place = location ? `${location.file}:${location.line}` : placeName(entry);
      return html`<article id="nest${at}"><header><h2>${entry.function} <small>${place}</small></h2><p>${verdict(entry)}</p></header>
${this.body(entry, options, isUnfolded, flowOf(entry, at))}${inner}</article>\n`;
    });
  }

  async render(entries: readonly Entry[], options: TextOptions): Promise<string> {
    const { file, linesOf } = options;
    const links = entries.map(
      (entry, at) =>
        html`<a class="${overallStatus(entry)}" href="#nest${at}" title="${headline(entry)}">${entry.function} <span class="dim">${placeName(entry)}</span></a>`,
    );
    const files = [...new Set(entries.flatMap(({ location }) => location?.file ?? []))].filter(
      (each) => linesOf(each).length > 0,
    );
    const sources = files.map((each) =>
      folded(`All of ${each}, with its nests marked`, wholeFile(each, linesOf(each), entries), false),
    );
    return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>The loops of ${file}</title><style>${new Markup(STYLE)}</style></head>
<body><h1>The loops of ${file}</h1><p>${tally(entries)}</p>
<form hidden><input name="words" type="search" placeholder="Function or reason" aria-label="Filter by function or reason">
<select name="status" aria-label="Filter by result"><option value="">All nests</option><option value="optimised">Optimised</option>
<option value="left-alone">Left as written</option><option value="refused">Not optimised</option></select></form>
<nav aria-label="Nests">${links}</nav><p id="none" hidden>No nest matches.</p>${sources}
<main>${await this.articles(entries, options)}</main>
<script>${new Markup(SCRIPT)}</script></body></html>
`.text;
  }
}
