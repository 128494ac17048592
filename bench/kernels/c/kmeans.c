/* The assignment step of k-means: the nearest centre of each point. */
#include "harness.h"
#include <float.h>

static float squared_distance(const float *p, const float *q, size_t dims) {
  float sum = 0;
  for (size_t d = 0; d < dims; d++) sum += (p[d] - q[d]) * (p[d] - q[d]);
  return sum;
}

KERNEL void assign(size_t count, size_t k, size_t dims, int *label, const float *points, const float *centres) {
  for (size_t i = 0; i < count; i++) {
    float nearest = FLT_MAX;
    for (size_t c = 0; c < k; c++) {
      float distance = squared_distance(points + i * dims, centres + c * dims, dims);
      if (distance < nearest) {
        nearest = distance;
        label[i] = c;
      }
    }
  }
}

int main(void) {
  size_t count = size(60000), k = size(100), dims = size(48);
  int *label = ints(count, 9);
  float *points = floats(count * dims), *centres = floats(k * dims);
  start();
  assign(count, k, dims, label, points, centres);
  stop();
}
