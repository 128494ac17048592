/* Gauss-Seidel sweeps of the nine-point Laplacian, in place. */
#include "harness.h"

KERNEL void sweep(int steps, int h, int w, double u[h][w]) {
  for (int t = 0; t < steps; t++)
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++) {
        double sides = u[y - 1][x] + u[y][x - 1] + u[y][x + 1] + u[y + 1][x];
        double corners = u[y - 1][x - 1] + u[y - 1][x + 1] + u[y + 1][x - 1] + u[y + 1][x + 1];
        u[y][x] = (4 * sides + corners) / 20;
      }
}

int main(void) {
  int steps = size(24), h = size(1000), w = size(1100);
  void *u = doubles(h * w);
  start();
  sweep(steps, h, w, u);
  stop();
}
