/* Pearson's correlation of a table's columns, which are normalised in place first. */
#include "harness.h"
#include <math.h>

KERNEL void correlation(int n, int d, float x[n][d], float r[d][d]) {
  for (int j = 0; j < d; j++) {
    float mean = 0, squares = 0;
    for (int s = 0; s < n; s++) mean += x[s][j];
    mean /= n;
    for (int s = 0; s < n; s++) {
      x[s][j] -= mean;
      squares += x[s][j] * x[s][j];
    }
    float scale = squares > 0 ? 1 / sqrtf(squares) : 0;
    for (int s = 0; s < n; s++) x[s][j] *= scale;
  }
  for (int i = 0; i < d; i++) {
    r[i][i] = 1;
    for (int j = 0; j < i; j++) {
      r[i][j] = 0;
      for (int s = 0; s < n; s++) r[i][j] += x[s][i] * x[s][j];
      r[j][i] = r[i][j];
    }
  }
}

int main(void) {
  int n = size(850), d = size(660);
  void *x = floats(n * d), *r = floats(d * d);
  start();
  correlation(n, d, x, r);
  stop();
}
