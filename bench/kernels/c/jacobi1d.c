/* Three-point smoothing, back and forth between two long arrays. */
#include "harness.h"

KERNEL void smooth(int steps, int n, double *a, double *b) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) b[i] = 0.25 * a[i - 1] + 0.5 * a[i] + 0.25 * a[i + 1];
    for (int i = 1; i < n - 1; i++) a[i] = 0.25 * b[i - 1] + 0.5 * b[i] + 0.25 * b[i + 1];
  }
}

int main(void) {
  int steps = size(44), n = size(3000000);
  double *a = doubles(n), *b = doubles(n);
  start();
  smooth(steps, n, a, b);
  stop();
}
