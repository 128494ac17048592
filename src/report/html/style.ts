/** The pages' look, light and dark. */
export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --panel: #f5f7f9; --ink: #1d242c; --dim: #59636e; --rule: #d5dbe1;
  --optimised: #17753a; --left-alone: #245fb3; --refused: #b3451d; --even: #dcebfb; --odd: #fdebc8 }
@media (prefers-color-scheme: dark) { :root { --page: #11151a; --panel: #1a2028; --ink: #e2e8ee; --dim: #9aa6b2;
  --rule: #36404b; --optimised: #5fd07f; --left-alone: #7cb2ff; --refused: #ff9a70; --even: #1d3450; --odd: #4a3c1c } }
* { box-sizing: border-box }
body { margin: 0 auto; max-width: 1500px; padding: 0 clamp(12px, 3vw, 32px) 64px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 28px 0 0 } h2 { font-size: 18px; margin: 0 }
h3 { font-size: 13px; font-weight: 600; color: var(--dim); margin: 14px 0 6px }
h2 small, figcaption, .dim { color: var(--dim); font-weight: 400; font-size: 13px }
p { margin: 6px 0 } a { color: var(--left-alone) } summary { cursor: pointer; color: var(--dim); margin-top: 10px }
code, pre, samp, .space text { font: 13px/1.55 ui-monospace, Menlo, Consolas, monospace }
form a { margin-left: auto; white-space: nowrap }
form { position: sticky; top: 0; z-index: 1; display: flex; align-items: center; gap: 8px; padding: 10px 0; background: var(--page) }
input, select { font: inherit; padding: 5px 9px; border: 1px solid var(--rule); border-radius: 6px; background: var(--panel); color: inherit }
form input { width: 0; flex: 1; min-width: 0; max-width: 420px }
.optimised { --mark: var(--optimised) } .left-alone { --mark: var(--left-alone) } .refused { --mark: var(--refused) }
strong { color: var(--mark) }
nav { max-height: 40vh; overflow: auto; display: grid; grid-template-columns: repeat(auto-fill, minmax(min(280px, 100%), 1fr)); gap: 2px 16px }
nav a { color: inherit; text-decoration: none; border-left: 4px solid var(--mark); padding-left: 8px } nav span { display: inline-block }
nav a:hover { background: var(--panel) }
[hidden] { display: none !important }
article { border-top: 1px solid var(--rule); margin-top: 24px; padding-top: 18px }
section { border-left: 2px solid var(--rule); margin-top: 16px; padding-left: 14px }
article, section { scroll-margin-top: 56px } :target > :first-child { background: var(--even) }
main { padding-bottom: 80vh }
.legend { list-style: none; padding: 0; margin: 10px 0; font-size: 13px; color: var(--dim) }
.legend li { border-left: 4px solid var(--mark); padding-left: 8px; margin: 2px 0 }
table { border-collapse: collapse; width: 100%; margin-top: 16px } th { text-align: left; color: var(--dim); font-size: 13px }
td { border-top: 1px solid var(--rule); padding: 12px 16px 12px 0; vertical-align: top }
td:not(:last-child) { width: 9%; min-width: 9ch; font-weight: 600; color: var(--mark) } .bar { height: 6px; min-width: 2px; background: var(--mark) }
dl { display: grid; grid-template-columns: fit-content(35%) 1fr; gap: 4px 16px; font-size: 14px } dd { margin: 0 }
.beside { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0 20px }
@media (min-width: 1000px) { .beside:has(> :nth-child(2)) { grid-template-columns: repeat(2, minmax(0, 1fr)) } }
pre { --mark: transparent; margin: 0; padding: 8px 0; background: var(--panel); border-radius: 6px; white-space: pre-wrap; tab-size: 4 }
pre code > * { display: flex; min-height: 1.55em; padding: 0 10px; border-left: 4px solid var(--mark); color: inherit; text-decoration: none }
pre [class] { background: color-mix(in srgb, var(--mark) 9%, transparent) }
pre samp { min-width: 0; padding-left: calc(min(var(--in, 0ch), 40%) + 4ch); text-indent: -4ch }
pre u { flex: none; width: 5ch; margin-right: 2ch; text-align: right; text-decoration: none; color: var(--dim) }
pre u::before { content: attr(data-line) }
pre i { color: var(--dim) } pre b { color: var(--left-alone); font-weight: 600 }
mark { background: var(--refused); color: var(--page); border-radius: 2px }
ul { margin: 0; padding-left: 20px }
.pictures { display: flex; flex-wrap: wrap; gap: 0 36px; overflow-x: clip } .pictures > * { min-width: 0; max-width: 100% }
figcaption { margin-top: 6px } figure { display: inline-block; vertical-align: top; margin: 0 16px 12px 0; width: 336px; max-width: 100% } .space { max-width: 100%; display: block }
.even { fill: var(--even) } .odd { fill: var(--odd) } .space text { fill: var(--ink) }
.dots { stroke: var(--ink); stroke-width: 5; stroke-linecap: round } .arrows { stroke: var(--refused); stroke-width: 1.2; fill: none }
.tree, .tree ul { list-style: none; padding: 0; font-size: 13px } .tree ul { margin-left: 10px } .tree { overflow-x: auto }
.tree ul > li { position: relative; padding: 5px 0 0 12px; border-left: 1px solid var(--dim) }
.tree ul > li:last-child { border-color: transparent }
.tree ul > li::before { content: ""; position: absolute; top: 0; left: -1px; width: 12px; height: 17px; border: solid var(--dim); border-width: 0 0 1px 1px }
.tree span { display: inline-block; padding: 1px 8px; border: 1px solid var(--rule); border-radius: 5px; white-space: nowrap }
.tree .band { background: var(--even) } .tree .leaf { background: var(--panel) }
.zoom { font-size: 13px; color: var(--dim) } .flow { max-height: 640px; overflow: auto }
.flow svg { display: block; max-width: 100%; max-height: 630px } .zoom:has(:checked) + .flow svg { max-width: none; max-height: none }
.flow text { fill: var(--ink) }
.flow .graph > polygon { fill: none } .flow .node polygon { fill: var(--page); stroke: var(--dim) }
.flow .cluster polygon { fill: var(--left-alone); fill-opacity: .08; stroke: var(--left-alone) }
.flow .edge path { stroke: var(--dim) } .flow .edge polygon { fill: var(--dim); stroke: var(--dim) }
`;
