export default function rotateImage(src, dst, angle) {
  const { width, height } = src;
  const cos = Math.cos(angle),
    sin = Math.sin(angle),
    cx = width / 2,
    cy = height / 2;
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      const sx = cx + (x - cx) * cos - (y - cy) * sin,
        sy = cy + (x - cx) * sin + (y - cy) * cos;
      if (sx < 0 || sy < 0 || sx >= width - 1 || sy >= height - 1) continue;
      const x0 = Math.floor(sx),
        y0 = Math.floor(sy),
        fx = sx - x0,
        fy = sy - y0;
      const i = (y0 * width + x0) * 4,
        o = (y * width + x) * 4;
      for (let c = 0; c < 4; c++) {
        const top = src.data[i + c] * (1 - fx) + src.data[i + 4 + c] * fx;
        const bottom = src.data[i + width * 4 + c] * (1 - fx) + src.data[i + width * 4 + 4 + c] * fx;
        dst[o + c] = top * (1 - fy) + bottom * fy;
      }
    }
}
export function inputs({ size, integers }) {
  const [width, height] = [size(1600), size(1200)];
  return [
    { width, height, data: integers(Uint8ClampedArray, width * height * 4, 256) },
    new Uint8ClampedArray(width * height * 4),
    0.3,
  ];
}
