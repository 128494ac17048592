/* The incomplete gamma function: a series for small arguments, and a continued fraction for the rest. */
#include "harness.h"
#include <math.h>

static double lower(double a, double x) {
  double term = 1 / a, sum = term;
  for (int k = 1; k < 200; k++) {
    term *= x / (a + k), sum += term;
    if (fabs(term) < fabs(sum) * 1e-14) break;
  }
  return sum;
}
static double upper(double a, double x) {
  double b = x + 1 - a, c = 1e300, d = 1 / b, product = d;
  for (int k = 1; k < 200; k++) {
    double top = -k * (k - a);
    b += 2, d = 1 / (top * d + b), c = b + top / c;
    product *= d * c;
    if (fabs(d * c - 1) < 1e-14) break;
  }
  return product;
}

KERNEL void gammas(int n, double a, double whole, double *p, const double *x) {
  for (int i = 0; i < n; i++) {
    double scale = exp(a * log(x[i]) - x[i]) / whole;
    p[i] = x[i] < a + 1 ? scale * lower(a, x[i]) : 1 - scale * upper(a, x[i]);
  }
}

int main(void) {
  int n = size(2000000);
  double *p = doubles(n), *x = doubles(n);
  for (int i = 0; i < n; i++) x[i] *= 10;
  start();
  gammas(n, 3.5, 3.3233509704478426, p, x);
  stop();
}
