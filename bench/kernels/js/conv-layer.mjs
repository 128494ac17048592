export default function conv(out, input, weights, { channels, filters, height, width, k = 3 }) {
  const [oh, ow] = [height - k + 1, width - k + 1];
  let o = 0;
  for (let f = 0; f < filters; f++)
    for (let y = 0; y < oh; y++)
      for (let x = 0; x < ow; x++) {
        let sum = 0;
        for (let c = 0; c < channels; c++)
          for (let ky = 0; ky < k; ky++)
            for (let kx = 0; kx < k; kx++)
              sum += input[(c * height + y + ky) * width + x + kx] * weights[((f * channels + c) * k + ky) * k + kx];
        out[o++] = sum > 0 ? sum : 0.01 * sum;
      }
}

export function inputs({ size, reals }) {
  const [channels, filters, height, width] = [size(32), size(48), size(100) + 2, size(120) + 2];
  const weights = reals(Float32Array, filters * channels * 9).map((w) => w - 0.5);
  return [
    new Float32Array(filters * height * width),
    reals(Float32Array, channels * height * width),
    weights,
    { channels, filters, height, width },
  ];
}
