export default function multiply(a, b) {
  const columns = b[0].length;
  const product = Array.from({ length: a.length }, () => new Float64Array(columns));
  for (let i = 0; i < a.length; i++) {
    const row = a[i];
    for (let j = 0; j < columns; j++) for (let k = 0; k < row.length; k++) product[i][j] += row[k] * b[k][j];
  }
  return product;
}

export function inputs({ size, reals }) {
  const matrix = (rows, columns) => Array.from({ length: rows }, () => reals(Float64Array, columns));
  return [matrix(size(450), size(500)), matrix(size(500), size(550))];
}
