export default function backProject(image, n, sinogram, cosines, sines, bins) {
  for (let y = 0; y < n; y++)
    for (let x = 0; x < n; x++) {
      let sum = 0;
      for (let a = 0; a < cosines.length; a++) {
        const t = (x - n / 2) * cosines[a] + (y - n / 2) * sines[a] + bins / 2;
        const k = Math.floor(t);
        sum += (1 - (t - k)) * sinogram[a * bins + k] + (t - k) * sinogram[a * bins + k + 1];
      }
      image[y * n + x] = sum;
    }
}

export function inputs({ size, reals }) {
  const [n, angles] = [size(256), size(180)];
  const bins = 2 * n + 4;
  const table = (f) => Float64Array.from({ length: angles }, (_, a) => f((Math.PI * a) / angles));
  return [new Float32Array(n * n), n, reals(Float32Array, angles * bins), table(Math.cos), table(Math.sin), bins];
}
