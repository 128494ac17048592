/** Markup in which everything that is put in stays text, unless it is markup itself. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

function markupOf(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === "object") return content.map(markupOf).join("");
  if (content === false || content === undefined) return "";
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function html(parts: TemplateStringsArray, ...contents: readonly Content[]): Markup {
  return new Markup(parts.reduce((text, part, at) => text + markupOf(contents[at - 1]) + part));
}

export const capitalised = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

const TOKEN = /(\/\/.*|\/\*.*?\*\/|"(?:[^"\\]|\\.)*")|\b(for|while|do|if|else|return|break|continue|goto)\b/;

/** One line of C or JavaScript, with its keywords and comments set off. */
export function highlighted(line: string): Content {
  return line.split(TOKEN).map((part, at) => part && [part, html`<i>${part}</i>`, html`<b>${part}</b>`][at % 3]);
}
