export default function mix(out, table, steps, gains) {
  const mask = table.length - 1;
  for (let i = 0; i < out.length; i++) {
    let sample = 0;
    for (let v = 0; v < steps.length; v++) {
      const phase = i * steps[v];
      const index = phase | 0;
      const a = table[index & mask],
        b = table[(index + 1) & mask];
      sample += gains[v] * (a + (b - a) * (phase - index));
    }
    out[i] = sample / (1 + Math.abs(sample));
  }
}
export function inputs({ size, reals }) {
  return [
    new Float32Array(size(200000)),
    reals(Float32Array, 2048),
    reals(Float64Array, size(48)).map((v) => 40 * v),
    reals(Float64Array, size(48)),
  ];
}
