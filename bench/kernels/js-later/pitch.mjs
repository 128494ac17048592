export default function yin(signal, window, hop) {
  const frames = Math.floor((signal.length - 2 * window) / hop);
  const periods = new Int32Array(frames);
  const difference = new Float32Array(window);
  for (let f = 0; f < frames; f++) {
    const start = f * hop;
    for (let lag = 1; lag < window; lag++) {
      let sum = 0;
      for (let i = 0; i < window; i++) {
        const delta = signal[start + i] - signal[start + i + lag];
        sum += delta * delta;
      }
      difference[lag] = sum;
    }
    let running = 0;
    for (let lag = 1; lag < window; lag++) {
      running += difference[lag];
      if ((difference[lag] * lag) / running < 0.9) {
        periods[f] = lag;
        break;
      }
    }
  }
  return periods;
}
export function inputs({ size, reals }) {
  return [reals(Float32Array, 1024 + size(60000)), 512, 256];
}
