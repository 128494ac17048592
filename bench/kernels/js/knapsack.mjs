export default function knapsack(weights, values, capacity) {
  const best = new Int32Array(capacity + 1);
  for (let item = 0; item < weights.length; item++) {
    const weight = weights[item];
    for (let room = capacity; room >= weight; room--)
      best[room] = Math.max(best[room], best[room - weight] + values[item]);
  }
  return best[capacity];
}

export function inputs({ size, integers }) {
  return [integers(Int32Array, size(2000), 900).map((w) => w + 1), integers(Int32Array, size(2000), 1000), size(80000)];
}
