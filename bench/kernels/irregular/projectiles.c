/* Ranges of projectiles under drag, each stepped until it lands. */
#include "harness.h"
#include <math.h>

typedef struct { float angle, speed, drag; } Shot;

KERNEL void ranges(int n, float dt, float *range, const Shot *shots) {
  for (int i = 0; i < n; i++) {
    float x = 0, y = 0, vx = shots[i].speed * cosf(shots[i].angle), vy = shots[i].speed * sinf(shots[i].angle);
    do {
      float slowing = shots[i].drag * sqrtf(vx * vx + vy * vy);
      vx -= dt * slowing * vx, vy -= dt * (9.81f + slowing * vy);
      x += dt * vx, y += dt * vy;
    } while (y > 0);
    range[i] = x - y * vx / vy;
  }
}

int main(void) {
  int n = size(60000);
  float *range = floats(n);
  Shot *shots = (Shot *)floats(3 * n);
  for (int i = 0; i < n; i++) shots[i] = (Shot){0.3f + shots[i].angle, 20 + 20 * shots[i].speed, 0.01f * shots[i].drag};
  start();
  ranges(n, 0.01f, range, shots);
  stop();
}
