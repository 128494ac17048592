/** `input` has a margin, so it is `size - 1` pixels wider and higher than `output`. A pixel is four bytes. */
export function convolve(output, input, weights, width, height, size) {
  const stride = 4 * (width + size - 1);
  for (let y = 0; y < height; y++)
    for (let x = 0; x < 4 * width; x++) {
      let sum = 0;
      for (let dy = 0; dy < size; dy++)
        for (let dx = 0; dx < size; dx++) sum += weights[dy * size + dx] * input[(y + dy) * stride + x + 4 * dx];
      output[y * 4 * width + x] = sum;
    }
}

/**
 * The same, compiled. Only to time both does the page need two functions.
 * @param {Uint8ClampedArray} output
 * @param {Uint8ClampedArray} input
 * @param {Float64Array} weights
 * @param {number} width
 * @param {number} height
 * @param {number} size
 */
export function fastConvolve(output, input, weights, width, height, size) {
  "use kernel";
  convolve(output, input, weights, width, height, size);
}
