/* The distance product: a matrix product over minimum and addition. */
#include "harness.h"
#include <math.h>

KERNEL void min_plus(unsigned n, float *out, const float *a, const float *b) {
  for (unsigned i = 0; i < n; i++)
    for (unsigned j = 0; j < n; j++) {
      float least = INFINITY;
      for (unsigned k = 0; k < n; k++) {
        float length = a[i * n + k] + b[k * n + j];
        least = length < least ? length : least;
      }
      out[i * n + j] = least;
    }
}

int main(void) {
  unsigned n = size(620);
  float *out = floats(n * n), *a = floats(n * n), *b = floats(n * n);
  start();
  min_plus(n, out, a, b);
  stop();
}
