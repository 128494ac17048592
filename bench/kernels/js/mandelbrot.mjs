export default function mandelbrot(out, w, h, limit) {
  for (let y = 0; y < h; y++)
    for (let x = 0; x < w; x++) {
      const cr = -2 + (3 * x) / w;
      const ci = -1 + (2 * y) / h;
      let zr = 0;
      let zi = 0;
      let n = 0;
      while (n < limit && zr * zr + zi * zi <= 4) {
        const t = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = t;
        n++;
      }
      out[y * w + x] = n;
    }
}

export function inputs({ size }) {
  const [w, h] = [size(600), size(400)];
  return [new Int32Array(w * h), w, h, 256];
}
