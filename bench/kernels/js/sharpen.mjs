export default function sharpen({ data, width, height }) {
  const weights = [
    [0, -1, 0],
    [-1, 5, -1],
    [0, -1, 0],
  ];
  const out = new Uint8ClampedArray(data.length).fill(255);
  for (let y = 1; y < height - 1; y++)
    for (let x = 1; x < width - 1; x++)
      for (let channel = 0; channel < 3; channel++) {
        let sum = 0;
        for (let dy = -1; dy <= 1; dy++)
          for (let dx = -1; dx <= 1; dx++)
            sum += weights[dy + 1][dx + 1] * data[((y + dy) * width + x + dx) * 4 + channel];
        out[(y * width + x) * 4 + channel] = sum;
      }
  return out;
}

export function inputs({ size, integers }) {
  const [width, height] = [size(1600), size(1200)];
  return [{ width, height, data: integers(Uint8ClampedArray, width * height * 4, 256) }];
}
