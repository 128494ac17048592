/* Nussinov's RNA folding: the most base pairs in each interval. */
#include "harness.h"

#define MAX(a, b) ((a) > (b) ? (a) : (b))

KERNEL void fold(int n, int pairs[n][n], const int *base) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      int best = j - i > 1 ? pairs[i + 1][j - 1] + (base[i] + base[j] == 3) : 0;
      for (int k = i; k < j; k++) best = MAX(best, pairs[i][k] + pairs[k + 1][j]);
      pairs[i][j] = best;
    }
}

int main(void) {
  int n = size(1200);
  void *pairs = ints(n * n, 1);
  int *base = ints(n, 4);
  start();
  fold(n, pairs, base);
  stop();
}
