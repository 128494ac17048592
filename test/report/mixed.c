#include <stdio.h>
#include <string.h>

void product(int n, int m, int p, double c[n][m], double a[n][p], double b[p][m]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double dot = 0;
      for (int k = 0; k < p; k++) dot += a[i][k] * b[k][j];
      c[i][j] = dot;
    }
}

void show(int n, const float *grid) {
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++)
      printf("é<b>%f</b> ", grid[row * n + column]);
}

int find(int n, int **rows, int wanted) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (rows[i][j] == wanted) return i;
  return -1;
}

void scale(int n, float *x) {
  for (int i = 0; i < n; i++) x[i] *= 2;
}

void small(float c[3][3], float a[3][3]) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) c[i][j] = a[j][i];
}

void good(int n, float *restrict x, const float *restrict y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) *x = *x * 0.5f + y[i * n + j];
}

void logged(int steps, int n, float *sums, const float *grid) {
  for (int step = 0; step < steps; step++) {
    puts("step");
    for (int x = 0; x < n; x++)
      for (int y = 0; y < n; y++) sums[x] += grid[y * n + x];
  }
}

void twice(int n, double *y, double *z, const double *a, const double *x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) z[i] += a[j * n + i] * x[j];
}

__attribute__((optnone, noinline)) void untouched(int n, float *x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) x[i] += j;
}

void never(float *x) {
  int count = 0;
  for (int i = 0; count > 0; i++)
    for (int j = 0; j < i; j++) x[j] = 0;
}

int length(const char *text) {
  int n = 0;
  while (text[n]) n++;
  return n;
}
