/* Multiplies each fibre of a tensor by a matrix in place, through one scratch row. */
#include "harness.h"

KERNEL void transform(int p, int q, int n, double *tensor, const double *matrix, double *row) {
  for (int i = 0; i < p; i++)
    for (int j = 0; j < q; j++) {
      double *fibre = tensor + (i * q + j) * n;
      for (int c = 0; c < n; c++) {
        row[c] = 0;
        for (int k = 0; k < n; k++) row[c] += fibre[k] * matrix[k * n + c];
      }
      for (int c = 0; c < n; c++) fibre[c] = row[c];
    }
}

int main(void) {
  int p = size(90), q = size(100), n = size(150);
  double *tensor = doubles(p * q * n), *matrix = doubles(n * n), *row = doubles(n);
  start();
  transform(p, q, n, tensor, matrix, row);
  stop();
}
