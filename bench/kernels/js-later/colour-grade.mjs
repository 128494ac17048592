export default function grade(data, saturation, contrast) {
  for (let i = 0; i < data.length; i += 4) {
    const r = data[i],
      g = data[i + 1],
      b = data[i + 2];
    const grey = 0.299 * r + 0.587 * g + 0.114 * b;
    data[i] = (grey + (r - grey) * saturation - 128) * contrast + 128;
    data[i + 1] = (grey + (g - grey) * saturation - 128) * contrast + 128;
    data[i + 2] = (grey + (b - grey) * saturation - 128) * contrast + 128;
  }
}
export function inputs({ size, integers }) {
  return [integers(Uint8ClampedArray, size(2000) * size(1500) * 4, 256), 1.3, 1.1];
}
