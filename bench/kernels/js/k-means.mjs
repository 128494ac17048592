export default function kMeans(points, centres, dimensions, rounds) {
  const [n, k] = [points.length / dimensions, centres.length / dimensions];
  for (let round = 0; round < rounds; round++) {
    const [sums, counts] = [new Float64Array(centres.length), new Int32Array(k)];
    for (let i = 0; i < n; i++) {
      let [nearest, least] = [0, Infinity];
      for (let c = 0; c < k; c++) {
        let distance = 0;
        for (let d = 0; d < dimensions; d++)
          distance += (points[i * dimensions + d] - centres[c * dimensions + d]) ** 2;
        if (distance < least) [nearest, least] = [c, distance];
      }
      counts[nearest]++;
      for (let d = 0; d < dimensions; d++) sums[nearest * dimensions + d] += points[i * dimensions + d];
    }
    for (let c = 0; c < k; c++)
      for (let d = 0; d < dimensions; d++) centres[c * dimensions + d] = sums[c * dimensions + d] / (counts[c] || 1);
  }
}

export function inputs({ size, reals }) {
  const dimensions = size(32);
  return [reals(Float64Array, size(10000) * dimensions), reals(Float64Array, size(64) * dimensions), dimensions, 8];
}
