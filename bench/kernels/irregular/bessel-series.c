/* The modified Bessel function of a Kaiser window, by its series, to a relative tolerance. */
#include "harness.h"
#include <math.h>

static double bessel(double x) {
  double sum = 1, term = 1;
  for (int k = 1; term > 1e-16 * sum; k++) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

KERNEL void kaiser(int n, double beta, double *window) {
  for (int i = 0; i < n; i++) {
    double r = 2.0 * i / n - 1;
    window[i] = bessel(beta * sqrt(1 - r * r));
  }
}

int main(void) {
  int n = size(4000000);
  double *window = doubles(n);
  start();
  kaiser(n, 12, window);
  stop();
}
