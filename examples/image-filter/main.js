// An image filter in a web page. `npm run example:image-filter` bundles and serves it.
import { kernel } from "loopwright";

/** `input` has a margin, so it is `size - 1` pixels wider and higher than `output`. A pixel is four bytes. */
function convolve(output, input, weights, width, height, size) {
  const stride = 4 * (width + size - 1);
  for (let y = 0; y < height; y++)
    for (let x = 0; x < 4 * width; x++) {
      let sum = 0;
      for (let dy = 0; dy < size; dy++)
        for (let dx = 0; dx < size; dx++) sum += weights[dy * size + dx] * input[(y + dy) * stride + x + 4 * dx];
      output[y * 4 * width + x] = sum;
    }
}

const fastConvolve = kernel(convolve);

const form = document.querySelector("form");
const status = document.querySelector("output");
const canvas = document.querySelector("canvas");
const { width, height } = canvas;
let picture = rings();

function rings() {
  const context = new OffscreenCanvas(width, height).getContext("2d");
  for (let radius = width; radius > 0; radius -= 24) {
    context.fillStyle = `hsl(${radius} 70% ${radius % 48 === 0 ? 35 : 75}%)`;
    context.beginPath();
    context.arc(width / 3, height / 2, radius, 0, 2 * Math.PI);
    context.fill();
  }
  return context.canvas;
}

function pixelsWithMargin(radius) {
  const area = [0, 0, width + 2 * radius, height + 2 * radius];
  const context = new OffscreenCanvas(area[2], area[3]).getContext("2d");
  context.drawImage(picture, ...area);
  return context.getImageData(...area).data;
}

function gaussian(radius) {
  const row = Array.from({ length: 2 * radius + 1 }, (_, index) => Math.exp(-2 * (index / radius - 1) ** 2));
  const total = row.reduce((sum, weight) => sum + weight) ** 2;
  return Float64Array.from(row.flatMap((down) => row.map((across) => (down * across) / total)));
}

function millisecondsOf(action) {
  const start = performance.now();
  action();
  return performance.now() - start;
}

async function draw() {
  const radius = form.radius.valueAsNumber;
  const args = [pixelsWithMargin(radius), gaussian(radius), width, height, 2 * radius + 1];
  const [plain, fast] = [new ImageData(width, height), new ImageData(width, height)];
  // A browser's main thread may refuse to compile at once, in the middle of a call.
  await fastConvolve.prepare(fast.data, ...args);
  const before = millisecondsOf(() => convolve(plain.data, ...args));
  const after = millisecondsOf(() => fastConvolve(fast.data, ...args));
  canvas.getContext("2d").putImageData(fast, 0, 0);
  const { compiled, reason } = fastConvolve.lastCall;
  const isSame = fast.data.every((byte, index) => byte === plain.data[index]);
  status.value = [
    `Radius ${radius}: ${before.toFixed(0)} ms as written,`,
    compiled
      ? `${after.toFixed(0)} ms compiled (${(before / after).toFixed(1)} times as fast),`
      : `not compiled (${reason}),`,
    isSame ? "with the same pixels." : "BUT THE PIXELS DIFFER.",
  ].join(" ");
}

form.radius.addEventListener("change", draw);
form.picture.addEventListener("change", async () => {
  const [file] = form.picture.files;
  if (file === undefined) return;
  try {
    picture = await createImageBitmap(file);
  } catch {
    status.value = `${file.name} is not a picture that this browser can read.`;
    return;
  }
  await draw();
});
await draw();
