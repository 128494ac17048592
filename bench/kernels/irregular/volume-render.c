/* Rays through a volume, composited front to back until they are opaque. */
#include "harness.h"

KERNEL void composite(int h, int w, int side, float *image, const uint8_t *voxels, const float *opacity) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float u = 0.6f * x / w * side, v = 0.8f * y / h * side, colour = 0, alpha = 0;
      for (int z = 0; z < side && alpha < 0.98f; z++, u += 0.35f, v += 0.15f) {
        int density = voxels[(z * side + (int)v) * side + (int)u];
        float a = opacity[density] * (1 - alpha);
        colour += a * density, alpha += a;
      }
      image[y * w + x] = colour;
    }
}

int main(void) {
  int h = size(600), w = size(800), side = size(128);
  float *image = floats(h * w), *opacity = floats(256);
  uint8_t *voxels = bytes(side * side * side);
  for (int k = 0; k < 256; k++) opacity[k] *= 0.1f;
  start();
  composite(h, w, side, image, voxels, opacity);
  stop();
}
