/** An iteration space as SVG. Each kind of mark is one path, which keeps a page of many pictures light. */
import { type Pair, type Space, WINDOW } from "../iteration-space.ts";
import { html, type Markup } from "./markup.ts";

const CELL = 26;
const MARGIN = 24;
/** Between a point and the end of an arrow. */
const GAP = 5;
const BARB = 5;

const centre = ([down, across]: Pair): Pair => [MARGIN + CELL * (across + 0.5), MARGIN + CELL * (down + 0.5)];

function arrow([from, to]: readonly [Pair, Pair]): string {
  const [[x0, y0], [x1, y1]] = [centre(from), centre(to)];
  const angle = Math.atan2(y1 - y0, x1 - x0);
  const back = (length: number, turn = 0): string =>
    `${(x1 - GAP * Math.cos(angle) - length * Math.cos(angle + turn)).toFixed(1)} ${(y1 - GAP * Math.sin(angle) - length * Math.sin(angle + turn)).toFixed(1)}`;
  return `M${x0} ${y0}L${back(0)}M${back(BARB, 0.5)}L${back(0)} ${back(BARB, -0.5)}`;
}

export function spacePicture({ axes: [down, across], points, arrows, tiled }: Space): Markup {
  const [height, width] = WINDOW.map((cells) => MARGIN + cells * CELL);
  const cells = (shade: number): string[] =>
    points.flatMap((point) => {
      const [x, y] = centre(point.at);
      return point.shade === shade ? `M${x - CELL / 2} ${y - CELL / 2}h${CELL}v${CELL}h${-CELL}z` : [];
    });
  const caption = [
    `The first iterations along ${down} and ${across}.`,
    arrows.length > 0 ? "An arrow leads to one that must wait." : "None waits for a neighbour.",
    ...(tiled.length > 0 ? [`Shades are the blocks along ${tiled.join(" and ")}, not to scale.`] : []),
  ].join(" ");
  return html`<figure><svg class="space" role="img" aria-label="${caption}" viewBox="0 0 ${width} ${height}" width="${width}">
<path class="even" d="${cells(0)}"/><path class="odd" d="${cells(1)}"/><path class="arrows" d="${arrows.map(arrow)}"/>
<path class="dots" d="${points.map(({ at }) => `M${centre(at).join(" ")}h0`)}"/>
<text x="${MARGIN}" y="15">${across} →</text><text transform="translate(15 ${MARGIN}) rotate(-90)" text-anchor="end">← ${down}</text>
</svg><figcaption>${caption}</figcaption></figure>`;
}
