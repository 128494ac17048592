export default function quantise(data, palette) {
  const out = new Uint8Array(data.length / 4);
  for (let i = 0; i < out.length; i++) {
    const r = data[4 * i],
      g = data[4 * i + 1],
      b = data[4 * i + 2];
    let best = 0,
      least = Number.MAX_VALUE;
    for (let p = 0; p < palette.length / 3; p++) {
      const dr = r - palette[3 * p],
        dg = g - palette[3 * p + 1],
        db = b - palette[3 * p + 2];
      const distance = dr * dr + dg * dg + db * db;
      if (distance < least) {
        least = distance;
        best = p;
      }
    }
    out[i] = best;
  }
  return out;
}
export function inputs({ size, integers }) {
  return [integers(Uint8ClampedArray, size(640) * size(480) * 4, 256), integers(Uint8Array, 3 * size(128), 256)];
}
