/* The product of c/matmul-flat.c by OpenBLAS, which adds in another order and so gives other bits. */
#include "harness.h"
#include <cblas.h>

int main(void) {
  int n = size(900), m = size(1000), p = size(950);
  double *c = doubles(n * m), *a = doubles(n * p), *b = doubles(p * m);
  start();
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, m, p, 1, a, p, b, m, 0, c, m);
  stop();
}
