export default function sobel(grey, width, height) {
  const edges = new Uint8Array(width * height);
  const at = (x, y) => grey[y * width + x];
  for (let y = 1; y < height - 1; y++)
    for (let x = 1; x < width - 1; x++) {
      const gx =
        at(x + 1, y - 1) + 2 * at(x + 1, y) + at(x + 1, y + 1) - at(x - 1, y - 1) - 2 * at(x - 1, y) - at(x - 1, y + 1);
      const gy =
        at(x - 1, y + 1) + 2 * at(x, y + 1) + at(x + 1, y + 1) - at(x - 1, y - 1) - 2 * at(x, y - 1) - at(x + 1, y - 1);
      edges[y * width + x] = Math.min(255, Math.round(Math.sqrt(gx * gx + gy * gy)));
    }
  return edges;
}
export function inputs({ size, integers }) {
  const [width, height] = [size(2400), size(1800)];
  return [integers(Uint8Array, width * height, 256), width, height];
}
