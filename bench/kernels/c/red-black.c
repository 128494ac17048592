/* Red-black Gauss-Seidel relaxation of Poisson's equation. */
#include "harness.h"

KERNEL void relax(int steps, int n, double u[n][n], const double f[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int colour = 0; colour < 2; colour++)
      for (int i = 1; i < n - 1; i++)
        for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2)
          u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - f[i][j]);
}

int main(void) {
  int n = size(2000);
  void *u = doubles(n * n), *f = doubles(n * n);
  start();
  relax(size(40), n, u, f);
  stop();
}
