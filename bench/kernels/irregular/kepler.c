/* Positions on elliptic orbits, from Kepler's equation by Newton's method. */
#include "harness.h"
#include <math.h>

KERNEL void orbit(int n, double *x, double *y, const double *mean, const double *eccentricity) {
  for (int i = 0; i < n; i++) {
    double e = eccentricity[i], anomaly = mean[i], change;
    int steps = 0;
    do {
      change = (anomaly - e * sin(anomaly) - mean[i]) / (1 - e * cos(anomaly));
      anomaly -= change;
    } while (fabs(change) > 1e-12 && ++steps < 50);
    x[i] = cos(anomaly) - e, y[i] = sqrt(1 - e * e) * sin(anomaly);
  }
}

int main(void) {
  int n = size(1000000);
  double *x = doubles(n), *y = doubles(n), *mean = doubles(n), *eccentricity = doubles(n);
  for (int i = 0; i < n; i++) mean[i] *= 6.28, eccentricity[i] *= 0.7;
  start();
  orbit(n, x, y, mean, eccentricity);
  stop();
}
