export default function decompose(a) {
  const n = Math.sqrt(a.length);
  for (let k = 0; k < n; k++) {
    if (a[k * n + k] === 0) throw new RangeError(`pivot ${k} is zero`);
    for (let i = k + 1; i < n; i++) {
      const factor = a[i * n + k] / a[k * n + k];
      a[i * n + k] = factor;
      for (let j = k + 1; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
    }
  }
  return a;
}

export function inputs({ size, reals }) {
  const n = size(800);
  return [reals(Float64Array, n * n).map((value, at) => (at % (n + 1) === 0 ? value + n : value))];
}
