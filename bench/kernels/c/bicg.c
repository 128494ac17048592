/* The two products of a biconjugate-gradient step in one sweep: q = A p and s = A' r. */
#include "harness.h"

KERNEL void products(unsigned n, unsigned m, const float *a, const float *p, const float *r, float *q, float *s) {
  for (unsigned j = 0; j < m; j++) s[j] = 0;
  for (unsigned i = 0; i < n; i++) {
    q[i] = 0;
    for (unsigned j = 0; j < m; j++) {
      q[i] += a[i * m + j] * p[j];
      s[j] += a[i * m + j] * r[i];
    }
  }
}

int main(void) {
  unsigned n = size(1100), m = size(1200), calls = size(80);
  float *a = floats(n * m), *p = floats(m), *r = floats(n), *q = floats(n), *s = floats(m);
  start();
  for (unsigned call = 0; call < calls; call++) products(n, m, a, p, r, q, s);
  stop();
}
