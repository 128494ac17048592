// An image filter in a web page. `npm run example:image-filter` serves it with Vite; the kernel is in blur.js.
const LONGEST_SIDE = 768;

const [form, status, progress, canvas] = ["form", "output", "progress", "canvas"].map((name) =>
  document.querySelector(name),
);
let worker;
let turn = 0;

function rings() {
  const context = new OffscreenCanvas(768, 512).getContext("2d");
  for (let radius = 768; radius > 0; radius -= 24) {
    context.fillStyle = `hsl(${radius} 70% ${radius % 48 === 0 ? 35 : 75}%)`;
    context.beginPath();
    context.arc(256, 256, radius, 0, 2 * Math.PI);
    context.fill();
  }
  return context.canvas;
}

function pixelsOf(image) {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.max(1, Math.round(side * scale)));
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(image, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}

function say(text, isBusy) {
  status.value = text;
  progress.hidden = !isBusy;
}

function receive({ blurred, before, after, isSame }, radius) {
  if (blurred) {
    Object.assign(canvas, { width: blurred.width, height: blurred.height })
      .getContext("2d")
      .putImageData(blurred, 0, 0);
    return say("Blurred. Timing the same loops without Loopwright…", true);
  }
  const gain = after > 0 ? ` (${(before / after).toFixed(1)} times as fast)` : "";
  const pixels = isSame ? "with the same pixels." : "BUT THE PIXELS DIFFER.";
  say(
    `Radius ${radius}: ${before.toFixed(0)} ms as written, ${after.toFixed(0)} ms with Loopwright${gain}, ${pixels}`,
    false,
  );
}

/** It reads everything from the controls, so it agrees with them however they came to be set. */
async function draw() {
  const [[file], radius, ownTurn] = [form.picture.files, form.radius.valueAsNumber, ++turn];
  if (!progress.hidden) {
    worker?.terminate();
    worker = undefined;
  }
  say("Blurring…", true);
  const image = file ? await createImageBitmap(file).catch(() => undefined) : rings();
  if (ownTurn !== turn) return;
  if (image === undefined) return say(`${file.name} is not a picture that this browser can read.`, false);
  worker ??= new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  worker.onmessage = ({ data }) => receive(data, radius);
  worker.onerror = ({ message }) => say(`The filter failed: ${message}`, false);
  worker.postMessage({ picture: pixelsOf(image), radius });
}

form.addEventListener("change", draw);
// After Back, a browser restores the controls late, and with no event of their own.
addEventListener("pageshow", () => setTimeout(draw));
