/* A product whose bits show whether its multiply-adds were fused, and whose sums are cut into tiles. It needs no header. */
long optimised_runs;

__attribute__((noinline)) void product(int n, int m, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

#ifdef ROWS
int printf(const char *, ...);
double a[ROWS * DEPTH], b[DEPTH * COLUMNS], c[ROWS * COLUMNS];

int main(void) {
  for (int at = 0; at < ROWS * DEPTH; at++) a[at] = 1.0 / (at % 1013 + 1);
  for (int at = 0; at < DEPTH * COLUMNS; at++) b[at] = at % 17 - 3.1;
  product(ROWS, COLUMNS, DEPTH, c, a, b);
  unsigned long hash = 0, bits;
  for (int at = 0; at < ROWS * COLUMNS; at++) __builtin_memcpy(&bits, &c[at], 8), hash = hash * 31 + bits;
  printf("%lx %ld", hash, optimised_runs);
}
#endif
