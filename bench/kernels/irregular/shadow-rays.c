/* Whether each ray meets any triangle, by the test of Moller and Trumbore. */
#include "harness.h"
#include <math.h>

typedef struct { float x, y, z; } Vec;
typedef struct { Vec corner, first, second; } Triangle;

static Vec cross(Vec a, Vec b) { return (Vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
static float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static int meets(const Triangle *t, Vec from, Vec way) {
  Vec p = cross(way, t->second), s = {from.x - t->corner.x, from.y - t->corner.y, from.z - t->corner.z};
  float det = dot(t->first, p);
  if (fabsf(det) < 1e-8f) return 0;
  float u = dot(s, p) / det;
  if (u < 0 || u > 1) return 0;
  Vec q = cross(s, t->first);
  float v = dot(way, q) / det;
  return v >= 0 && u + v <= 1 && dot(t->second, q) / det > 0;
}

KERNEL void shadows(int n, int count, uint8_t *isLit, const Vec *from, const Vec *way, const Triangle *triangles) {
  for (int i = 0; i < n; i++) {
    isLit[i] = 1;
    for (int t = 0; t < count; t++)
      if (meets(&triangles[t], from[i], way[i])) {
        isLit[i] = 0;
        break;
      }
  }
}

int main(void) {
  int n = size(150000), count = size(200);
  uint8_t *isLit = bytes(n);
  Vec *from = (Vec *)floats(3 * n), *way = (Vec *)floats(3 * n);
  float *numbers = floats(9 * count);
  for (int k = 0; k < 9 * count; k++) numbers[k] = k % 9 < 3 ? numbers[k] : 0.5f * numbers[k] - 0.25f;
  start();
  shadows(n, count, isLit, from, way, (Triangle *)numbers);
  stop();
}
