/* Doolittle's LU factorisation in place, row by row, without pivoting. */
#include "harness.h"

KERNEL void factorise(int n, double a[n][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      double sum = a[i][j];
      for (int k = 0; k < j; k++) sum -= a[i][k] * a[k][j];
      a[i][j] = sum / a[j][j];
    }
    for (int j = i; j < n; j++) {
      double sum = a[i][j];
      for (int k = 0; k < i; k++) sum -= a[i][k] * a[k][j];
      a[i][j] = sum;
    }
  }
}

int main(void) {
  int n = size(850);
  double (*a)[n] = (void *)doubles(n * n);
  for (int i = 0; i < n; i++) a[i][i] += n;
  start();
  factorise(n, a);
  stop();
}
