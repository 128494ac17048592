export default function boxBlur(src, width, height, radius) {
  const dst = new Uint8Array(width * height);
  const area = (2 * radius + 1) ** 2;
  const clamp = (v, last) => Math.min(Math.max(v, 0), last);
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      let sum = 0;
      for (let dy = -radius; dy <= radius; dy++)
        for (let dx = -radius; dx <= radius; dx++)
          sum += src[clamp(y + dy, height - 1) * width + clamp(x + dx, width - 1)];
      dst[y * width + x] = Math.round(sum / area);
    }
  return dst;
}

export function inputs({ size, integers }) {
  const [width, height] = [size(1400), size(900)];
  return [integers(Uint8Array, width * height, 256), width, height, size(4)];
}
