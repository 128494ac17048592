/* A histogram of the lengths of Collatz sequences, and their total. */
#include "harness.h"

KERNEL long survey(int n, int *histogram) {
  long total = 0;
  for (int i = 1; i <= n; i++) {
    uint64_t x = i;
    int steps = 0;
    for (; x != 1; steps++) x = x & 1 ? 3 * x + 1 : x / 2;
    histogram[steps < 999 ? steps : 999]++;
    total += steps;
  }
  return total;
}

int main(void) {
  int n = size(1000000), *histogram = ints(1001, 1);
  start();
  histogram[1000] = survey(n, histogram);
  stop();
}
