/* Sphere tracing of a distance field: a torus, a rounded box and a floor. */
#include "harness.h"
#include <math.h>

typedef struct { float x, y, z; } Vec;

static float length(Vec v) { return sqrtf(v.x * v.x + v.y * v.y + v.z * v.z); }
static float scene(Vec p) {
  float ring = sqrtf(p.x * p.x + p.z * p.z) - 1.2f, torus = sqrtf(ring * ring + p.y * p.y) - 0.3f;
  Vec q = {fmaxf(fabsf(p.x) - 0.4f, 0), fmaxf(fabsf(p.y) - 0.6f, 0), fmaxf(fabsf(p.z) - 0.4f, 0)};
  return fminf(fminf(torus, length(q) - 0.1f), p.y + 1);
}
static float march(Vec from, Vec way) {
  float t = 0;
  for (int step = 0; step < 96; step++) {
    float d = scene((Vec){from.x + t * way.x, from.y + t * way.y, from.z + t * way.z});
    if (d < 0.001f) return t;
    t += d;
    if (t > 20) break;
  }
  return -1;
}

KERNEL void render(int h, int w, uint8_t *image) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      Vec way = {(x - 0.5f * w) / h, (0.2f * h - y) / h, 1};
      float size = length(way), t = march((Vec){0, 1.2f, -4}, (Vec){way.x / size, way.y / size, way.z / size});
      image[y * w + x] = t < 0 ? 0 : (uint8_t)(255 - 12 * t);
    }
}

int main(void) {
  int h = size(480), w = size(640);
  uint8_t *image = bytes(h * w);
  start();
  render(h, w, image);
  stop();
}
