/* B = U B in place, for an upper triangular U. */
#include "harness.h"

KERNEL void trmm(int n, int m, double u[n][n], double b[n][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      b[i][j] *= u[i][i];
      for (int k = i + 1; k < n; k++) b[i][j] += u[i][k] * b[k][j];
    }
}

int main(void) {
  int n = size(700), m = size(750);
  void *u = doubles(n * n), *b = doubles(n * m);
  start();
  trmm(n, m, u, b);
  stop();
}
