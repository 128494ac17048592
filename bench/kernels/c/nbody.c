/* Softened gravitational accelerations between all pairs, on an array of structs. */
#include "harness.h"
#include <math.h>

typedef struct { float x, y, z, mass; } Body;
typedef struct { float x, y, z; } Vector;

KERNEL void accelerate(int n, Vector *pull, const Body *bodies) {
  for (int i = 0; i < n; i++) {
    Vector sum = {0, 0, 0};
    for (int j = 0; j < n; j++) {
      if (j == i) continue;
      float dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y, dz = bodies[j].z - bodies[i].z;
      float squared = dx * dx + dy * dy + dz * dz + 1e-4f;
      float strength = bodies[j].mass / (squared * sqrtf(squared));
      sum.x += strength * dx;
      sum.y += strength * dy;
      sum.z += strength * dz;
    }
    pull[i] = sum;
  }
}

int main(void) {
  int n = size(8000);
  Vector *pull = (Vector *)floats(3 * n);
  Body *bodies = (Body *)floats(4 * n);
  start();
  accelerate(n, pull, bodies);
  stop();
}
