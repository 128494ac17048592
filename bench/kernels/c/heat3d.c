/* The heat equation in a box, indexed through a macro. */
#include "harness.h"

#define AT(z, y, x) (((z) * ny + (y)) * nx + (x))

static void step(int nz, int ny, int nx, double rate, double *to, const double *from) {
  for (int z = 1; z < nz - 1; z++)
    for (int y = 1; y < ny - 1; y++)
      for (int x = 1; x < nx - 1; x++) {
        double around = from[AT(z - 1, y, x)] + from[AT(z + 1, y, x)] + from[AT(z, y - 1, x)] + from[AT(z, y + 1, x)] +
                        from[AT(z, y, x - 1)] + from[AT(z, y, x + 1)];
        to[AT(z, y, x)] = from[AT(z, y, x)] + rate * (around - 6 * from[AT(z, y, x)]);
      }
}

KERNEL void diffuse(int steps, int nz, int ny, int nx, double rate, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    step(nz, ny, nx, rate, v, u);
    step(nz, ny, nx, rate, u, v);
  }
}

int main(void) {
  int steps = size(20), nz = size(140), ny = size(150), nx = size(180);
  double *u = doubles(nz * ny * nx), *v = doubles(nz * ny * nx);
  start();
  diffuse(steps, nz, ny, nx, 0.1, u, v);
  stop();
}
