/* Solves L U x = b by forward and back substitution. */
#include "harness.h"

KERNEL void substitute(int n, const double *lu, const double *b, double *y, double *x) {
  for (int i = 0; i < n; i++) {
    y[i] = b[i];
    for (int j = 0; j < i; j++) y[i] -= lu[i * n + j] * y[j];
  }
  for (int i = n - 1; i >= 0; i--) {
    double rest = y[i];
    for (int j = i + 1; j < n; j++) rest -= lu[i * n + j] * x[j];
    x[i] = rest / lu[i * n + i];
  }
}

int main(void) {
  int n = size(1000), calls = size(200);
  double *lu = doubles(n * n), *b = doubles(n), *y = doubles(n), *x = doubles(n);
  for (int i = 0; i < n * n; i++) lu[i] = lu[i] / n + (i % (n + 1) == 0);
  start();
  for (int call = 0; call < calls; call++) substitute(n, lu, b, y, x);
  stop();
}
