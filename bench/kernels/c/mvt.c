/* u += A x and v += A' y, on globals of a fixed size. */
#include "harness.h"
#include <string.h>

#define N 1200
double A[N][N], u[N], v[N], x[N], y[N];

KERNEL void both_products(void) {
  int i, j;
  for (i = 0; i < N; i++)
    for (j = 0; j < N; j++) u[i] += A[i][j] * x[j];
  for (i = 0; i < N; i++)
    for (j = 0; j < N; j++) v[i] += A[j][i] * y[j];
}

int main(void) {
  int calls = size(50);
  double *first = doubles(N), *second = doubles(N);
  memcpy(A, doubles(N * N), sizeof A);
  memcpy(x, first, sizeof x);
  memcpy(y, second, sizeof y);
  start();
  for (int call = 0; call < calls; call++) both_products();
  memcpy(first, u, sizeof u);
  memcpy(second, v, sizeof v);
  stop();
}
