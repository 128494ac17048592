/* Conway's Game of Life on a board whose edges wrap around. */
#include "harness.h"

KERNEL void evolve(int steps, int height, int width, int *now, int *next) {
  for (int t = 0; t < steps; t++) {
    for (int y = 0; y < height; y++)
      for (int x = 0; x < width; x++) {
        int count = 0;
        for (int dy = -1; dy <= 1; dy++)
          for (int dx = -1; dx <= 1; dx++)
            if (dy || dx) count += now[(y + dy + height) % height * width + (x + dx + width) % width];
        next[y * width + x] = count == 3 || (count == 2 && now[y * width + x]);
      }
    int *old = now;
    now = next, next = old;
  }
}

int main(void) {
  int height = size(1000), width = size(1200);
  int *now = ints(height * width, 2), *next = ints(height * width, 2);
  start();
  evolve(size(20), height, width, now, next);
  stop();
}
