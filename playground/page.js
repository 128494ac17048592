// The editor and the results. Everything that the user wrote is read and run in the worker.
import { javascript } from "@codemirror/lang-javascript";
import { oneDark } from "@codemirror/theme-one-dark";
import { basicSetup, EditorView } from "codemirror";
import { html } from "../src/report/html/markup.ts";
import { STYLE } from "../src/report/html/style.ts";
import chain from "./examples/chain.txt";
import filter from "./examples/class.txt";
import heat from "./examples/heat.txt";
import paths from "./examples/paths.txt";
import product from "./examples/product.txt";

const EXAMPLES = {
  "A matrix product": product,
  "Heat spreading": heat,
  "Shortest paths": paths,
  "A class with a filter": filter,
  "A recurrence, with little to gain": chain,
};

const [form, status, verdicts] = ["form", "output", "#verdicts"].map((selector) => document.querySelector(selector));
document.head.prepend(Object.assign(document.createElement("style"), { textContent: STYLE }));
form.example.append(...Object.keys(EXAMPLES).map((name) => new Option(name)));

const dark = matchMedia("(prefers-color-scheme: dark)");
const newEditor = (doc) =>
  new EditorView({
    doc,
    parent: document.querySelector("#editor"),
    extensions: [
      basicSetup,
      javascript(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Program" }),
      dark.matches ? oneDark : [],
    ],
  });
let editor = newEditor("");
dark.addEventListener("change", () => {
  editor.destroy();
  editor = newEditor(editor.state.doc);
});

let worker;

function show(markup, isBusy) {
  status.innerHTML = html`${markup}${isBusy && html`<progress></progress>`}`.text;
  form.stop.disabled = !isBusy;
}

const failure = (text) => html`<p class="refused"><strong>${text}</strong></p>`;

function timings({ plain, compiled, difference, fallbacks }) {
  const bar = (name, time, kind) =>
    html`<div class="${kind}">${name}: ${time.toFixed(1)} ms<div class="bar" style="width: ${(100 * time) / Math.max(plain, compiled)}%"></div></div>`;
  const ratio = plain / compiled;
  const gain = !(ratio > 0 && ratio < Infinity)
    ? "Too quick to time"
    : ratio >= 1.1
      ? `${ratio.toFixed(1)} times as fast`
      : "No gain, so a real program would keep the function";
  const verdict = difference
    ? failure(`The values differ, at ${difference}. Does the program use random numbers or the time?`)
    : html`<p class="${ratio >= 1.1 ? "optimised" : "left-alone"}"><strong>${gain}.</strong> The values are the same.</p>`;
  const notes = fallbacks.map((reason) => html`<p class="dim">A call ran as written: ${reason}.</p>`);
  return html`${bar("As written", plain, "left-alone")}${bar("With Loopwright", compiled, "optimised")}${verdict}${notes}`;
}

function stop() {
  worker?.terminate();
  worker = undefined;
}

function run() {
  if (!form.stop.disabled) stop();
  worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  worker.onerror = ({ message = "the worker could not be loaded" }) => show(failure(message), false);
  worker.onmessage = ({ data }) => {
    if (data.verdict) verdicts.insertAdjacentHTML("beforeend", data.verdict);
    else if (data.stage) show(html`<p>${data.stage}…</p>`, true);
    else show(data.error ? failure(data.error) : timings(data), false);
  };
  verdicts.replaceChildren();
  show(html`<p>Starting…</p>`, true);
  worker.postMessage(editor.state.doc.toString());
}

function load() {
  editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: EXAMPLES[form.example.value] } });
  run();
}

form.example.addEventListener("change", load);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
form.stop.addEventListener("click", () => {
  stop();
  show(html`<p>Stopped.</p>`, false);
});
// Before the editor, which would insert a line.
const onKey = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  run();
};
document.addEventListener("keydown", onKey, { capture: true });
load();
