/* An ensemble of Van der Pol oscillators, each integrated by Heun's method with a step size of its own. */
#include "harness.h"
#include <math.h>

KERNEL void integrate(int n, double end, double tolerance, double *position, double *speed, const double *damping) {
  for (int i = 0; i < n; i++) {
    double x = position[i], v = speed[i], mu = damping[i], t = 0, h = 0.01;
    while (t < end) {
      if (t + h > end) h = end - t;
      double a = mu * (1 - x * x) * v - x, x1 = x + h * v, v1 = v + h * a, a1 = mu * (1 - x1 * x1) * v1 - x1;
      double error = 0.5 * h * (fabs(v1 - v) + fabs(a1 - a));
      if (error < tolerance) x += 0.5 * h * (v + v1), v += 0.5 * h * (a + a1), t += h;
      h *= fmin(2, fmax(0.2, 0.9 * sqrt(tolerance / (error + 1e-30))));
    }
    position[i] = x, speed[i] = v;
  }
}

int main(void) {
  int n = size(8000);
  double *position = doubles(n), *speed = doubles(n), *damping = doubles(n);
  start();
  integrate(n, 5, 1e-4, position, speed, damping);
  stop();
}
