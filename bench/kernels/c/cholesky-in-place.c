/* Cholesky factorisation in place, column by column. */
#include "harness.h"
#include <math.h>

KERNEL void cholesky(size_t n, double a[n][n]) {
  for (size_t j = 0; j < n; j++) {
    for (size_t k = 0; k < j; k++) a[j][j] -= a[j][k] * a[j][k];
    a[j][j] = sqrt(a[j][j]);
    for (size_t i = j + 1; i < n; i++) {
      for (size_t k = 0; k < j; k++) a[i][j] -= a[i][k] * a[j][k];
      a[i][j] /= a[j][j];
    }
  }
}

int main(void) {
  size_t n = size(1050);
  double (*a)[n] = (void *)doubles(n * n);
  for (size_t i = 0; i < n; i++) a[i][i] += n;
  start();
  cholesky(n, a);
  stop();
}
