/* Symmetric rank-k update of the lower triangle: C = alpha A A' + beta C. */
#include "harness.h"

KERNEL void syrk(int n, int m, double alpha, double beta, double *c, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      c[i * n + j] *= beta;
      for (int k = 0; k < m; k++) c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
    }
}

int main(void) {
  int n = size(800), m = size(700);
  double *c = doubles(n * n), *a = doubles(n * m);
  start();
  syrk(n, m, 1.5, 0.75, c, a);
  stop();
}
