/** What the page's colours and notation mean. */
import { html } from "./markup.ts";

export const LEGEND = html`<ul class="legend" aria-label="Legend">
<li class="optimised"><strong>Optimised:</strong> new loops run, after a test on entry; the original ones stay as the fallback.</li>
<li class="left-alone"><strong>Left as written:</strong> there is little to gain, or the build asks for it.</li>
<li class="refused"><strong>Not optimised:</strong> something in the nest stops the analysis, and is <mark>marked</mark>.</li></ul>`;

const NOTATION = [
  ["order i, k, j", "The new order of the loops around the busiest statement, outermost first."],
  ["8 lanes along j", "8 iterations of j go through the whole body at once, in SIMD registers."],
  ["unroll-and-jam by 6", "6 iterations go through the inner loops together, as copies that share their loads."],
  ["tiles of i by 32, i_tile", "i is cut into blocks of 32 iterations, which i_tile counts."],
  [
    "b packed, b_panel, strips",
    "Part of b is copied in the order of use. strips is chosen at run time to fit the cache.",
  ],
  ["scalar promotion of c", "An element of c stays in a register through an inner loop, and is stored once."],
  ["wavefront, diagonal", "Each of the iterations that run together is a little behind the last, on which it depends."],
  ["i_count", "Counts the iterations of a loop whose own variable is a pointer, or does not step by one."],
  [
    "alive, no_lane(...)",
    "A loop that ends on data goes on until no lane needs it; lanes that are done change nothing.",
  ],
  ["scratch", "A scalar or a work array that now has a copy for each of several iterations."],
  ["floord(a, b)", "a / b, rounded down."],
];

export const KEY = html`<details><summary>Key to the notation</summary>
<dl>${NOTATION.map(([term, meaning]) => html`<dt><code>${term}</code></dt><dd>${meaning}</dd>`)}</dl></details>`;
