export default function wave(current, previous, n, steps, c) {
  for (let t = 0; t < steps; t++) {
    for (let i = 1; i < n - 1; i++)
      for (let j = 1; j < n - 1; j++) {
        const at = i * n + j;
        const laplacian = current[at - 1] + current[at + 1] + current[at - n] + current[at + n] - 4 * current[at];
        previous[at] = 2 * current[at] - previous[at] + c * laplacian;
      }
    const swap = current;
    current = previous;
    previous = swap;
  }
}

export function inputs({ size, reals }) {
  const n = size(700);
  return [reals(Float32Array, n * n), reals(Float32Array, n * n), n, size(200), 0.2];
}
