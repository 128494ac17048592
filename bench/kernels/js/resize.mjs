export default function resize(out, w, h, image, fromW, fromH) {
  for (let y = 0; y < h; y++)
    for (let x = 0; x < w; x++) {
      const u = (x * (fromW - 1)) / w;
      const v = (y * (fromH - 1)) / h;
      const i = Math.floor(u);
      const j = Math.floor(v);
      const a = u - i;
      const b = v - j;
      const top = (1 - a) * image[j * fromW + i] + a * image[j * fromW + i + 1];
      const bottom = (1 - a) * image[(j + 1) * fromW + i] + a * image[(j + 1) * fromW + i + 1];
      out[y * w + x] = (1 - b) * top + b * bottom;
    }
}

export function inputs({ size, reals }) {
  const [w, h, fromW, fromH] = [size(2000), size(1500), 1 + size(700), 1 + size(500)];
  return [new Float32Array(w * h), w, h, reals(Float32Array, fromW * fromH), fromW, fromH];
}
