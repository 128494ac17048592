/* QR by modified Gram-Schmidt; Q replaces A. */
#include "harness.h"
#include <math.h>

KERNEL void orthogonalise(int rows, int cols, double *a, double *r) {
  for (int k = 0; k < cols; k++) {
    double norm = 0;
    for (int i = 0; i < rows; i++) norm += a[i * cols + k] * a[i * cols + k];
    norm = sqrt(norm);
    r[k * cols + k] = norm;
    for (int i = 0; i < rows; i++) a[i * cols + k] /= norm;
    for (int j = k + 1; j < cols; j++) {
      double dot = 0;
      for (int i = 0; i < rows; i++) dot += a[i * cols + k] * a[i * cols + j];
      r[k * cols + j] = dot;
      for (int i = 0; i < rows; i++) a[i * cols + j] -= dot * a[i * cols + k];
    }
  }
}

int main(void) {
  int rows = size(600), cols = size(500);
  double *a = doubles(rows * cols), *r = doubles(cols * cols);
  start();
  orthogonalise(rows, cols, a, r);
  stop();
}
