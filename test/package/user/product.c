#include <stdio.h>

enum { N = 256 };
float a[N * N], b[N * N], c[N * N];
long runs;

__attribute__((noinline)) void product(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(void) {
  for (int i = 0; i < N * N; i++) a[i] = 1, b[i] = 2;
  product(N, a, b, c);
  printf("%ld optimised run, %g\n", runs, c[N * N - 1]);
}
