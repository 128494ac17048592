/* A rank-2 update, then x = beta A' y + z and w = alpha A x. */
#include "harness.h"

KERNEL void gemver(int n, double alpha, double beta, double a[n][n], const double *u1, const double *v1, const double *u2,
                   const double *v2, double *w, double *x, const double *y, const double *z) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i][j] += u1[i] * v1[j] + u2[i] * v2[j];
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) sum += a[j][i] * y[j];
    x[i] = beta * sum + z[i];
  }
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) sum += a[i][j] * x[j];
    w[i] = alpha * sum;
  }
}

int main(void) {
  int n = size(1500), calls = size(20);
  void *a = doubles(n * n);
  double *u1 = doubles(n), *v1 = doubles(n), *u2 = doubles(n), *v2 = doubles(n);
  double *w = doubles(n), *x = doubles(n), *y = doubles(n), *z = doubles(n);
  start();
  for (int call = 0; call < calls; call++) gemver(n, 1.5, 0.75, a, u1, v1, u2, v2, w, x, y, z);
  stop();
}
