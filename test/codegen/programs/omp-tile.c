/* Loops that clang has tiled, at a size that leaves part of a tile over. */
#include <stdio.h>
enum { N = 53 };
double a[N * N], b[N * N], c[N * N];

__attribute__((noinline)) void tiled(int n, double *restrict c, const double *a, const double *b) {
#pragma omp tile sizes(16, 16, 16)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(void) {
  for (int at = 0; at < N * N; at++) a[at] = 1.0 / (at + 1), b[at] = at % 5 - 1.7;
  tiled(N, c, a, b);
  for (int at = 0; at < N * N; at++) printf("%a\n", c[at]);
}
