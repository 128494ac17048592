export default function covariance(samples, features) {
  const count = samples.length / features;
  const mean = new Float64Array(features);
  for (let f = 0; f < features; f++) {
    for (let s = 0; s < count; s++) mean[f] += samples[s * features + f];
    mean[f] /= count;
  }
  const cov = new Float64Array(features * features);
  for (let i = 0; i < features; i++)
    for (let j = 0; j <= i; j++) {
      let sum = 0;
      for (let s = 0; s < count; s++)
        sum += (samples[s * features + i] - mean[i]) * (samples[s * features + j] - mean[j]);
      cov[i * features + j] = cov[j * features + i] = sum / (count - 1);
    }
  return { mean, cov };
}

export function inputs({ size, reals }) {
  return [reals(Float64Array, size(1500) * size(400)), size(400)];
}
