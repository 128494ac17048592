/* A system of four equations at each point, by elimination with partial pivoting in a private array. */
#include "harness.h"
#include <math.h>

KERNEL void solve(int n, float *out, const float *systems) {
  for (int p = 0; p < n; p++) {
    float a[4][5];
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < 5; j++) a[i][j] = systems[(i * 5 + j) * n + p];
    for (int k = 0; k < 4; k++) {
      int pivot = k;
      for (int i = k + 1; i < 4; i++)
        if (fabsf(a[i][k]) > fabsf(a[pivot][k])) pivot = i;
      for (int j = k; j < 5; j++) {
        float kept = a[k][j];
        a[k][j] = a[pivot][j], a[pivot][j] = kept;
      }
      for (int i = k + 1; i < 4; i++) {
        float factor = a[i][k] / a[k][k];
        for (int j = k; j < 5; j++) a[i][j] -= factor * a[k][j];
      }
    }
    for (int i = 3; i >= 0; i--) {
      for (int j = i + 1; j < 4; j++) a[i][4] -= a[i][j] * a[j][4];
      out[i * n + p] = a[i][4] /= a[i][i];
    }
  }
}

int main(void) {
  int n = size(30000), passes = size(60);
  float *out = floats(4 * n), *systems = floats(20 * n);
  start();
  for (int pass = 0; pass < passes; pass++) solve(n, out, systems);
  stop();
}
