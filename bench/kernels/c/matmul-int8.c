/* A quantised product: 8-bit operands, 32-bit sums, and a result scaled and clamped to 8 bits. */
#include "harness.h"

KERNEL void quantised(int n, int m, int p, int shift, int8_t *c, const int8_t *a, const int8_t *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      int32_t sum = 0;
      for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
      sum >>= shift;
      c[i * m + j] = sum > 127 ? 127 : sum < -128 ? -128 : sum;
    }
}

int main(void) {
  int n = size(700), m = size(760), p = size(720);
  int8_t *c = (int8_t *)bytes(n * m), *a = (int8_t *)bytes(n * p), *b = (int8_t *)bytes(p * m);
  start();
  quantised(n, m, p, 11, c, a, b);
  stop();
}
