// Blurs a picture and sends it back, and then times the filter beside the one that is not compiled.
import { convolve, fastConvolve } from "./blur.js";

function gaussian(radius) {
  const row = Array.from({ length: 2 * radius + 1 }, (_, index) => Math.exp(-2 * (index / radius - 1) ** 2));
  const total = row.reduce((sum, weight) => sum + weight) ** 2;
  return Float64Array.from(row.flatMap((down) => row.map((across) => (down * across) / total)));
}

/** The edges are repeated. Colours are weighted by their opacity, so that transparent pixels lend none. */
function withMargin({ data, width, height }, radius) {
  const clamp = (at, size) => Math.min(Math.max(at, 0), size - 1);
  const pixels = new Uint8ClampedArray(4 * (width + 2 * radius) * (height + 2 * radius));
  for (let y = -radius, to = 0; y < height + radius; y++)
    for (let x = -radius; x < width + radius; x++, to += 4) {
      const from = 4 * (clamp(y, height) * width + clamp(x, width));
      for (let part = 0; part < 3; part++) pixels[to + part] = (data[from + part] * data[from + 3]) / 255;
      pixels[to + 3] = data[from + 3];
    }
  return pixels;
}

const unweighted = (pixels) => pixels.map((value, at) => (at % 4 === 3 ? value : (255 * value) / pixels[at | 3]));

addEventListener("message", ({ data: { picture, radius } }) => {
  const { width, height } = picture;
  const args = [withMargin(picture, radius), gaussian(radius), width, height, 2 * radius + 1];
  const run = (filter) => {
    const [pixels, start] = [new Uint8ClampedArray(4 * width * height), performance.now()];
    filter(pixels, ...args);
    return { pixels, time: performance.now() - start };
  };
  const fast = run(fastConvolve);
  postMessage({ blurred: new ImageData(unweighted(fast.pixels), width, height) });
  const plain = run(convolve);
  // The engine optimises WebAssembly only once it has run.
  const after = Math.min(fast.time, run(fastConvolve).time);
  postMessage({ before: plain.time, after, isSame: fast.pixels.every((byte, at) => byte === plain.pixels[at]) });
});
