export default function houghLines(edges, width, height, cosines, sines) {
  const reach = width + height,
    angles = cosines.length;
  const votes = new Uint32Array(angles * 2 * reach);
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      if (edges[y * width + x] < 230) continue;
      for (let a = 0; a < angles; a++) votes[a * 2 * reach + reach + Math.round(x * cosines[a] + y * sines[a])]++;
    }
  return votes;
}
export function inputs({ size, integers }) {
  const [width, height] = [size(800), size(600)];
  const table = (f) => Float64Array.from({ length: 180 }, (_, a) => f((Math.PI * a) / 180));
  return [integers(Uint8Array, width * height, 256), width, height, table(Math.cos), table(Math.sin)];
}
