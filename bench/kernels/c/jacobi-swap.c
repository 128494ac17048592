/* A five-point stencil whose two grids swap roles after each step. */
#include "harness.h"

KERNEL void iterate(int steps, int h, int w, float *now, float *next) {
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++) {
        int at = y * w + x;
        next[at] = 0.2f * (now[at] + now[at - 1] + now[at + 1] + now[at - w] + now[at + w]);
      }
    float *old = now;
    now = next;
    next = old;
  }
}

int main(void) {
  int steps = size(70), h = size(2400), w = size(2600);
  float *now = floats(h * w), *next = floats(h * w);
  start();
  iterate(steps, h, w, now, next);
  stop();
}
