/* C = alpha A B + beta C in the cache-friendly order, which clang already vectorises. */
#include "harness.h"

KERNEL void gemm(size_t n, size_t m, size_t p, float alpha, float beta, float *c, const float *a, const float *b) {
  for (size_t i = 0; i < n; i++) {
    for (size_t j = 0; j < m; j++) c[i * m + j] *= beta;
    for (size_t k = 0; k < p; k++) {
      float scaled = alpha * a[i * p + k];
      for (size_t j = 0; j < m; j++) c[i * m + j] += scaled * b[k * m + j];
    }
  }
}

int main(void) {
  size_t n = size(1200), m = size(1300), p = size(1250);
  float *c = floats(n * m), *a = floats(n * p), *b = floats(p * m);
  start();
  gemm(n, m, p, 1.5f, 0.75f, c, a, b);
  stop();
}
