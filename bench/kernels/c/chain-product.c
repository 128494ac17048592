/* (A B) C through a helper that is called twice. */
#include "harness.h"

static void product(int n, int m, int p, double *out, const double *x, const double *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      out[i * m + j] = 0;
      for (int k = 0; k < p; k++) out[i * m + j] += x[i * p + k] * y[k * m + j];
    }
}

KERNEL void chain(int n, int p, int q, int m, double *d, double *ab, const double *a, const double *b, const double *c) {
  product(n, q, p, ab, a, b);
  product(n, m, q, d, ab, c);
}

int main(void) {
  int n = size(450), p = size(500), q = size(470), m = size(520);
  double *d = doubles(n * m), *ab = doubles(n * q), *a = doubles(n * p), *b = doubles(p * q), *c = doubles(q * m);
  start();
  chain(n, p, q, m, d, ab, a, b, c);
  stop();
}
