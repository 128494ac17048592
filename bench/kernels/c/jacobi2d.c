/* Jacobi's iteration for Poisson's equation, two sweeps to a step. */
#include "harness.h"

KERNEL void relax(int steps, int n, double u[n][n], double v[n][n], double f[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) v[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - f[i][j]) / 4;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) u[i][j] = (v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1] - f[i][j]) / 4;
  }
}

int main(void) {
  int steps = size(30), n = size(1800);
  void *u = doubles(n * n), *v = doubles(n * n), *f = doubles(n * n);
  start();
  relax(steps, n, u, v, f);
  stop();
}
