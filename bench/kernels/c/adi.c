/* Peaceman-Rachford steps: a tridiagonal solve along every row, then along every column. */
#include "harness.h"

KERNEL void adi(int steps, int n, double r, double u[n][n], double v[n][n], double c[n][n], double d[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) {
      c[i][0] = d[i][0] = 0;
      for (int j = 1; j < n - 1; j++) {
        double pivot = 1 + 2 * r - r * c[i][j - 1];
        c[i][j] = r / pivot;
        d[i][j] = (r * u[i - 1][j] + (1 - 2 * r) * u[i][j] + r * u[i + 1][j] + r * d[i][j - 1]) / pivot;
      }
      for (int j = n - 2; j >= 1; j--) v[i][j] = d[i][j] + c[i][j] * v[i][j + 1];
    }
    for (int j = 1; j < n - 1; j++) {
      c[0][j] = d[0][j] = 0;
      for (int i = 1; i < n - 1; i++) {
        double pivot = 1 + 2 * r - r * c[i - 1][j];
        c[i][j] = r / pivot;
        d[i][j] = (r * v[i][j - 1] + (1 - 2 * r) * v[i][j] + r * v[i][j + 1] + r * d[i - 1][j]) / pivot;
      }
      for (int i = n - 2; i >= 1; i--) u[i][j] = d[i][j] + c[i][j] * u[i + 1][j];
    }
  }
}

int main(void) {
  int steps = size(8), n = size(900);
  void *u = doubles(n * n), *v = doubles(n * n), *c = doubles(n * n), *d = doubles(n * n);
  start();
  adi(steps, n, 0.3, u, v, c, d);
  stop();
}
