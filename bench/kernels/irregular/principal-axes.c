/* The dominant eigenvector of a symmetric 3x3 tensor at each point, by power iteration until it settles. */
#include "harness.h"
#include <math.h>

KERNEL void axes(int n, float *axis, const float *tensor) {
  for (int p = 0; p < n; p++) {
    const float *t = tensor + 6 * p;
    float v[3] = {1, 0, 0};
    for (int step = 0; step < 100; step++) {
      float w[3] = {t[0] * v[0] + t[3] * v[1] + t[4] * v[2], t[3] * v[0] + t[1] * v[1] + t[5] * v[2],
                    t[4] * v[0] + t[5] * v[1] + t[2] * v[2]};
      float scale = 1 / sqrtf(w[0] * w[0] + w[1] * w[1] + w[2] * w[2]), moved = 0;
      for (int c = 0; c < 3; c++) {
        moved += fabsf(w[c] * scale - v[c]);
        v[c] = w[c] * scale;
      }
      if (moved < 1e-5f) break;
    }
    for (int c = 0; c < 3; c++) axis[3 * p + c] = v[c];
  }
}

int main(void) {
  int n = size(1000000);
  float *axis = floats(3 * n), *tensor = floats(6 * n);
  start();
  axes(n, axis, tensor);
  stop();
}
