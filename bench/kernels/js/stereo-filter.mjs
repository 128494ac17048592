export default function stereoFilter(samples, taps) {
  const out = new Int16Array(samples.length);
  const clip = (value) => Math.max(-32768, Math.min(32767, Math.round(value)));
  for (let i = 2 * taps.length; i < samples.length; i += 2) {
    let [left, right] = [0, 0];
    for (let k = 0; k < taps.length; k++) {
      left += taps[k] * samples[i - 2 * k];
      right += taps[k] * samples[i - 2 * k + 1];
    }
    out[i] = clip(left);
    out[i + 1] = clip(right);
  }
  return out;
}

export function inputs({ size, reals, integers }) {
  return [integers(Int16Array, 2 * size(441000), 1000), reals(Float32Array, size(128))];
}
