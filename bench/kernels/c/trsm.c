/* Forward substitution for many right-hand sides, one column at a time. */
#include "harness.h"

KERNEL void solve_columns(int n, int m, const double *l, double *b) {
  for (int col = 0; col < m; col++)
    for (int i = 0; i < n; i++) {
      double x = b[i * m + col];
      for (int k = 0; k < i; k++) x -= l[i * n + k] * b[k * m + col];
      b[i * m + col] = x / l[i * n + i];
    }
}

int main(void) {
  int n = size(700), m = size(750);
  double *l = doubles(n * n), *b = doubles(n * m);
  for (int i = 0; i < n; i++) l[i * n + i] += n;
  start();
  solve_columns(n, m, l, b);
  stop();
}
