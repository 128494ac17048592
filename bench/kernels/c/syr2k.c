/* Symmetric rank-2k update of the upper triangle: C = alpha (A B' + B A') + beta C. */
#include "harness.h"

KERNEL void syr2k(int n, int m, double alpha, double beta, double c[n][n], double a[n][m], double b[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < m; k++) sum += a[i][k] * b[j][k] + b[i][k] * a[j][k];
      c[i][j] = beta * c[i][j] + alpha * sum;
    }
}

int main(void) {
  int n = size(800), m = size(700);
  void *c = doubles(n * n), *a = doubles(n * m), *b = doubles(n * m);
  start();
  syr2k(n, m, 1.5, 0.75, c, a, b);
  stop();
}
