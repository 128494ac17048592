export default function dense(x, weights, bias, batch) {
  const outs = bias.length;
  const ins = weights.length / outs;
  const y = new Float32Array(batch * outs);
  for (let b = 0; b < batch; b++)
    for (let o = 0; o < outs; o++) {
      let value = bias[o];
      for (let i = 0; i < ins; i++) value += x[b * ins + i] * weights[o * ins + i];
      y[b * outs + o] = Math.max(value, 0);
    }
  return y;
}

export function inputs({ size, reals }) {
  const [batch, ins, outs] = [size(400), size(768), size(1024)];
  return [
    reals(Float32Array, batch * ins),
    reals(Float32Array, outs * ins).map((w) => w - 0.5),
    reals(Float32Array, outs),
    batch,
  ];
}
