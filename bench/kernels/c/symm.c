/* C += A B, where only the lower triangle of the symmetric A is stored. */
#include "harness.h"

KERNEL void symm(long n, long m, double *c, const double *a, const double *b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      double sum = 0;
      for (long k = 0; k < n; k++) {
        double element = k <= i ? a[i * n + k] : a[k * n + i];
        sum += element * b[k * m + j];
      }
      c[i * m + j] += sum;
    }
}

int main(void) {
  long n = size(580), m = size(620);
  double *c = doubles(n * m), *a = doubles(n * n), *b = doubles(n * m);
  start();
  symm(n, m, c, a, b);
  stop();
}
