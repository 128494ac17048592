export default function fir(signal, taps) {
  const out = new Float32Array(signal.length);
  for (let n = 0; n < signal.length; n++) {
    let acc = 0;
    for (let k = 0; k < taps.length; k++) if (n - k >= 0) acc += taps[k] * signal[n - k];
    out[n] = acc;
  }
  return out;
}

export function inputs({ size, reals }) {
  return [reals(Float32Array, size(800000)), reals(Float32Array, size(255))];
}
