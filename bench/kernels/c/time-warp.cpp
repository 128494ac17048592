/* Dynamic time warping of two signals, with the standard library's min and abs. */
#include "harness.h"
#include <algorithm>
#include <cmath>

template <typename T> KERNEL void warp(int n, int m, T *cost, const T *a, const T *b) {
  auto at = [&](int i, int j) -> T & { return cost[i * m + j]; };
  at(0, 0) = std::abs(a[0] - b[0]);
  for (int i = 1; i < n; ++i) at(i, 0) = at(i - 1, 0) + std::abs(a[i] - b[0]);
  for (int j = 1; j < m; ++j) at(0, j) = at(0, j - 1) + std::abs(a[0] - b[j]);
  for (int i = 1; i < n; ++i)
    for (int j = 1; j < m; ++j)
      at(i, j) = std::abs(a[i] - b[j]) + std::min(at(i - 1, j - 1), std::min(at(i - 1, j), at(i, j - 1)));
}

int main() {
  int n = size(2000), m = size(2200), calls = size(12);
  float *cost = floats(n * m), *a = floats(n), *b = floats(m);
  start();
  for (int call = 0; call < calls; ++call) warp(n, m, cost, a, b);
  stop();
}
