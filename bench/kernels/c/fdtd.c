/* Yee's scheme for Maxwell's equations in two dimensions, driven along one edge. */
#include "harness.h"

typedef struct { int nx, ny; double *ez, *hx, *hy; } Fields;

KERNEL void advance(Fields *f, int steps, double courant, const double *source) {
  int nx = f->nx, ny = f->ny;
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < nx; i++)
      for (int j = 0; j < ny - 1; j++) f->hx[i * ny + j] -= courant * (f->ez[i * ny + j + 1] - f->ez[i * ny + j]);
    for (int i = 0; i < nx - 1; i++)
      for (int j = 0; j < ny; j++) f->hy[i * ny + j] += courant * (f->ez[(i + 1) * ny + j] - f->ez[i * ny + j]);
    for (int i = 1; i < nx - 1; i++)
      for (int j = 1; j < ny - 1; j++)
        f->ez[i * ny + j] +=
            courant * (f->hy[i * ny + j] - f->hy[(i - 1) * ny + j] - f->hx[i * ny + j] + f->hx[i * ny + j - 1]);
    for (int j = 0; j < ny; j++) f->ez[j] = source[t];
  }
}

int main(void) {
  int steps = size(40), nx = size(1400), ny = size(1500);
  double *ez = doubles(nx * ny), *hx = doubles(nx * ny), *hy = doubles(nx * ny), *source = doubles(steps);
  Fields fields = {nx, ny, ez, hx, hy};
  start();
  advance(&fields, steps, 0.5, source);
  stop();
}
