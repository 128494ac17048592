/* C = alpha A B + beta C, on variable-length array parameters. */
#include "harness.h"

KERNEL void gemm(int n, int m, int p, double alpha, double beta, double c[n][m], double a[n][p], double b[p][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double dot = 0;
      for (int k = 0; k < p; k++) dot += a[i][k] * b[k][j];
      c[i][j] = alpha * dot + beta * c[i][j];
    }
}

int main(void) {
  int n = size(600), m = size(650), p = size(620);
  void *c = doubles(n * m), *a = doubles(n * p), *b = doubles(p * m);
  start();
  gemm(n, m, p, 1.5, 0.75, c, a, b);
  stop();
}
