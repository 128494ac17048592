/* Successive over-relaxation on a grid held in a struct. */
#include "harness.h"

struct grid { size_t height, width; float *cells; };

KERNEL void over_relax(struct grid *g, float omega, int sweeps) {
  size_t w = g->width;
  while (sweeps-- > 0)
    for (size_t y = 1; y + 1 < g->height; y++) {
      float *row = g->cells + y * w, *above = row - w, *below = row + w;
      for (size_t x = 1; x + 1 < w; x++)
        row[x] = (1 - omega) * row[x] + omega / 4 * (above[x] + below[x] + row[x - 1] + row[x + 1]);
    }
}

int main(void) {
  int sweeps = size(40), h = size(1000), w = size(1100);
  struct grid g = {h, w, floats(h * w)};
  start();
  over_relax(&g, 1.25f, sweeps);
  stop();
}
