export default function timeWarp(a, b) {
  const cost = Array.from({ length: a.length + 1 }, () => new Float32Array(b.length + 1));
  for (let i = 1; i <= a.length; i++)
    for (let j = 1; j <= b.length; j++)
      cost[i][j] = Math.abs(a[i - 1] - b[j - 1]) + Math.min(cost[i - 1][j], cost[i][j - 1], cost[i - 1][j - 1]);
  return cost[a.length][b.length];
}

export function inputs({ size, reals }) {
  return [reals(Float32Array, size(4000)), reals(Float32Array, size(4000))];
}
