/* The cheapest way to bracket a chain of matrix products, by growing length. */
#include "harness.h"
#include <limits.h>

KERNEL void bracket(int n, int *cost, const int *dims) {
  for (int i = 0; i < n; i++) cost[i * n + i] = 0;
  for (int length = 2; length <= n; length++)
    for (int i = 0; i + length <= n; i++) {
      int j = i + length - 1;
      cost[i * n + j] = INT_MAX;
      for (int k = i; k < j; k++) {
        int total = cost[i * n + k] + cost[(k + 1) * n + j] + dims[i] * dims[k + 1] * dims[j + 1];
        if (total < cost[i * n + j]) cost[i * n + j] = total;
      }
    }
}

int main(void) {
  int n = size(950);
  int *cost = ints(n * n, 9), *dims = ints(n + 1, 50);
  for (int i = 0; i <= n; i++) dims[i] += 2;
  start();
  bracket(n, cost, dims);
  stop();
}
