/** The user's source, with each nest marked. */
import type { Finding, Position } from "../entries.ts";
import { obstaclesOf } from "../overview.ts";
import { cutAt } from "../text.ts";
import { type Content, highlighted, html, type Markup } from "./markup.ts";

const CONTEXT_LINES = 2;
const MOST_LINES = 60;

export function codeBlock(lines: readonly Content[]): Markup {
  return html`<pre><code>${lines}</code></pre>`;
}

const indentOf = (text: string): number => text.replaceAll("\t", "    ").search(/\S|$/);

function withCaret(text: string, cause: Position): Content {
  const [before, after] = cutAt(text, cause);
  const token = /^(?:[\p{L}\w]+|[-+<>=!&|]+|.|)/u.exec(after)?.[0] ?? "";
  return [highlighted(before.trimStart()), html`<mark>${token}</mark>`, highlighted(after.slice(token.length))];
}

/** One line. Its indentation becomes a margin, so that it keeps its place in the nesting when it wraps. */
export function codeLine(
  text: string,
  options: { line?: number; cause?: Position | undefined; unindent?: number } = {},
): Markup {
  const { line, cause, unindent = 0 } = options;
  const marked = cause ? withCaret(text, cause) : highlighted(text.trimStart());
  const number = line !== undefined && html`<u data-line="${line}"></u>`;
  return html`${number}<samp style="--in:${Math.max(0, indentOf(text) - unindent)}ch">${marked}</samp>`;
}

/** The nest, and the lines at fault wherever those are. Nothing if the source is not at hand. */
export function excerpt(finding: Finding, linesOf: (file: string) => readonly string[]): Markup | undefined {
  const { location } = finding;
  const lines = location === undefined ? [] : linesOf(location.file);
  if (location === undefined || lines.length < location.line) return undefined;
  const last = finding.lastLine ?? location.line;
  const first = Math.max(1, location.line - CONTEXT_LINES);
  const shown = lines.slice(first - 1, Math.min(last + 1, first + MOST_LINES));
  const unindent = Math.min(...shown.filter((text) => text.trim() !== "").map(indentOf));
  const causes = obstaclesOf(finding).flatMap(({ cause }) => cause ?? []);
  const rows = shown.map((text, at) => {
    const line = first + at;
    const cause = causes.find((each) => each.file === location.file && each.line === line);
    const mark = line >= location.line && line <= last && html` class="${finding.status}"`;
    return html`<span${mark}>${codeLine(text, { line, cause, unindent })}</span>`;
  });
  if (first + shown.length <= last) rows.push(html`<span><u></u><samp>…</samp></span>`);
  const far = causes.filter(({ file, line }) => file !== location.file || line < first || line >= first + shown.length);
  const elsewhere = far.map((cause) => {
    const text = linesOf(cause.file)[cause.line - 1];
    const row = text && html`<span>${codeLine(text, { line: cause.line, cause, unindent: Infinity })}</span>`;
    return row && html`<h3>At fault, in ${cause.file}</h3>${codeBlock([row])}`;
  });
  return html`${codeBlock(rows)}${elsewhere}`;
}

/** Each line of a nest links to the innermost finding that it is part of. `anchors` has outer ones first. */
export function wholeFile(file: string, lines: readonly string[], anchors: ReadonlyMap<Finding, string>): Markup {
  const owners = new Map<number, Finding>();
  for (const finding of anchors.keys()) {
    const { location, lastLine } = finding;
    if (location?.file === file)
      for (let line = location.line; line <= Math.min(lastLine ?? location.line, lines.length); line++)
        owners.set(line, finding);
  }
  return codeBlock(
    lines.map((text, at) => {
      const [owner, row] = [owners.get(at + 1), codeLine(text, { line: at + 1 })];
      return owner
        ? html`<a class="${owner.status}" href="#${anchors.get(owner)}">${row}</a>`
        : html`<span>${row}</span>`;
    }),
  );
}
