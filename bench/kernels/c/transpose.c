/* The transpose of a large matrix, read through a walking pointer. */
#include "harness.h"

KERNEL void transpose(size_t rows, size_t cols, float *out, const float *in) {
  for (size_t r = 0; r < rows; r++)
    for (size_t c = 0; c < cols; c++) out[c * rows + r] = *in++;
}

int main(void) {
  size_t rows = size(3000), cols = size(3200), calls = size(3);
  float *out = floats(rows * cols), *in = floats(rows * cols);
  start();
  for (size_t call = 0; call < calls; call++) transpose(rows, cols, out, in);
  stop();
}
