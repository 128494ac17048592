/** The user's source, with each nest marked. */
import { type Entry, type Finding, overallStatus, type Position } from "../entries.ts";
import { cutAt } from "../text.ts";
import { type Content, highlighted, html, type Markup } from "./markup.ts";

const CONTEXT_LINES = 2;
const MOST_LINES = 60;

export function codeBlock(lines: readonly Content[]): Markup {
  return html`<pre tabindex="0"><code>${lines}</code></pre>`;
}

function withCaret(text: string, cause: Position): Content {
  const [before, after] = cutAt(text, cause);
  const token = /^(?:[\p{L}\w]+|[-+<>=!&|]+|.|)/u.exec(after)?.[0] ?? "";
  return [highlighted(before), html`<mark>${token}</mark>`, highlighted(after.slice(token.length))];
}

/** The nest, and the line at fault wherever that is. Nothing if the source is not at hand. */
export function excerpt(finding: Finding, linesOf: (file: string) => readonly string[]): Markup | undefined {
  const { location, cause } = finding;
  const lines = location === undefined ? [] : linesOf(location.file);
  if (location === undefined || lines.length < location.line) return undefined;
  const last = finding.lastLine ?? location.line;
  const first = Math.max(1, location.line - CONTEXT_LINES);
  const shown = lines.slice(first - 1, Math.min(last + 1, first + MOST_LINES));
  const isCause = (line: number): boolean => cause?.file === location.file && cause.line === line;
  const rows = shown.map((text, at) => {
    const line = first + at;
    const mark = line >= location.line && line <= last && html` class="${overallStatus(finding)}"`;
    return html`<span data-line="${line}"${mark}>${cause && isCause(line) ? withCaret(text, cause) : highlighted(text)}</span>`;
  });
  if (first + shown.length <= last) rows.push(html`<span data-line="">…</span>`);
  const far = cause && !shown.some((_, at) => isCause(first + at)) ? linesOf(cause.file)[cause.line - 1] : undefined;
  if (cause === undefined || far === undefined) return codeBlock(rows);
  const row = html`<span data-line="${cause.line}">${withCaret(far, cause)}</span>`;
  return html`${codeBlock(rows)}<h3>The cause, in ${cause.file}</h3>${codeBlock([row])}`;
}

/** The lines of a nest link to its entry. */
export function wholeFile(file: string, lines: readonly string[], entries: readonly Entry[]): Markup {
  const owners = new Map<number, number>();
  for (const [at, { location, lastLine }] of entries.entries())
    if (location?.file === file)
      for (let line = location.line; line <= Math.min(lastLine ?? location.line, lines.length); line++)
        owners.set(line, at);
  return codeBlock(
    lines.map((text, at) => {
      const owner = owners.get(at + 1);
      if (owner === undefined) return html`<span data-line="${at + 1}">${highlighted(text)}</span>`;
      return html`<a data-line="${at + 1}" class="${overallStatus(entries[owner])}" href="#nest${owner}">${highlighted(text)}</a>`;
    }),
  );
}
