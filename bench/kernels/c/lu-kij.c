/* Gaussian elimination without pivoting, which leaves L and U in place. */
#include "harness.h"

KERNEL void eliminate(int n, double *a) {
  for (int k = 0; k < n - 1; k++)
    for (int i = k + 1; i < n; i++) {
      double factor = a[i * n + k] / a[k * n + k];
      a[i * n + k] = factor;
      for (int j = k + 1; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
    }
}

int main(void) {
  int n = size(1300);
  double *a = doubles(n * n);
  for (int i = 0; i < n; i++) a[i * n + i] += n;
  start();
  eliminate(n, a);
  stop();
}
