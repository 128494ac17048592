export default function editDistance(a, b) {
  const w = b.length + 1;
  const d = new Int32Array((a.length + 1) * w);
  for (let i = 0; i <= a.length; i++) d[i * w] = i;
  for (let j = 0; j < w; j++) d[j] = j;
  for (let i = 1; i <= a.length; i++)
    for (let j = 1; j < w; j++) {
      const cost = a[i - 1] === b[j - 1] ? 0 : 1;
      d[i * w + j] = Math.min(d[(i - 1) * w + j] + 1, d[i * w + j - 1] + 1, d[(i - 1) * w + j - 1] + cost);
    }
  return d[d.length - 1];
}

export function inputs({ size, integers }) {
  return [integers(Uint8Array, size(5000), 4), integers(Uint8Array, size(5500), 4)];
}
