export default function layer(out, input, weights, rows, depth, shift) {
  const columns = weights.length / depth;
  const dot = (a, b) => {
    let acc = 0;
    for (let i = 0; i < a.length; i++) acc += a[i] * b[i];
    return acc;
  };
  for (let r = 0; r < rows; r++) {
    const activations = input.subarray(r * depth, (r + 1) * depth);
    for (let c = 0; c < columns; c++) {
      const acc = dot(activations, weights.subarray(c * depth, (c + 1) * depth));
      out[r * columns + c] = Math.max(-128, Math.min(127, acc >> shift));
    }
  }
}

export function inputs({ size, integers }) {
  const [rows, depth, columns] = [size(400), size(768), size(640)];
  return [
    new Int8Array(rows * columns),
    integers(Int8Array, rows * depth, 256),
    integers(Int8Array, columns * depth, 256),
    rows,
    depth,
    11,
  ];
}
