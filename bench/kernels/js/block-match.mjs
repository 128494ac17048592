export default function matchTemplate(image, template) {
  const w = image.width - template.width + 1;
  const h = image.height - template.height + 1;
  const scores = new Uint32Array(w * h);
  for (let y = 0; y < h; y++)
    for (let x = 0; x < w; x++) {
      let sad = 0;
      for (let v = 0; v < template.height; v++)
        for (let u = 0; u < template.width; u++)
          sad += Math.abs(image.data[(y + v) * image.width + x + u] - template.data[v * template.width + u]);
      scores[y * w + x] = sad;
    }
  return scores;
}

export function inputs({ size, integers }) {
  const picture = (width, height) => ({ width, height, data: integers(Uint8Array, width * height, 256) });
  return [picture(size(640), size(480)), picture(size(24), size(24))];
}
