/* Nests that would need more scratch than a run may have, if it were not cut into blocks and used again. */
#include <stdio.h>
enum { POINTS = 12000, ROWS = 24, SIDE = 720 };
long optimised_runs;
double x[POINTS * 4], a[ROWS * SIDE], b[SIDE * SIDE], c[ROWS * SIDE];

__attribute__((noinline)) long near_pairs(int n, int d, const double *x) {
  long count = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < d; k++) sum += (x[i * d + k] - x[j * d + k]) * (x[i * d + k] - x[j * d + k]);
      count += sum < 0.01;
    }
  return count;
}

#define ADD_PRODUCT(to, from)                                                                                          \
  for (int i = 0; i < n; i++)                                                                                          \
    for (int j = 0; j < m; j++)                                                                                        \
      for (int k = 0; k < m; k++) to[i * m + j] += from[i * m + k] * b[k * m + j];

__attribute__((noinline)) void chain(int n, int m, double *a, const double *b, double *c) {
  ADD_PRODUCT(c, a) ADD_PRODUCT(a, c) ADD_PRODUCT(c, a)
}

int main(int count, char **words) {
  for (int at = 0; at < SIDE * SIDE; at++) x[at % (POINTS * 4)] = a[at % (ROWS * SIDE)] = b[at] = 1.0 / (at % 101 + 1);
  if (count > 1) chain(ROWS, SIDE, a, b, c), printf("%a %a", c[0], c[ROWS * SIDE - 1]);
  else printf("%ld", near_pairs(POINTS, 4, x));
  printf(" %ld", optimised_runs);
}
