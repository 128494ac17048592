/* Matrix product on arrays of row pointers. */
#include "harness.h"
#include <stdlib.h>

KERNEL void multiply(int n, int m, int p, double **c, double **a, double **b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++) sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
}

static double **matrix(int rows, int cols) {
  double *data = doubles(rows * cols), **row = malloc(rows * sizeof *row);
  for (int r = 0; r < rows; r++) row[r] = data + r * cols;
  return row;
}

int main(void) {
  int n = size(600), m = size(650), p = size(620);
  double **c = matrix(n, m), **a = matrix(n, p), **b = matrix(p, m);
  start();
  multiply(n, m, p, c, a, b);
  stop();
  free(a), free(b), free(c);
}
