/* y = A' (A x), on std::vector. */
#include "harness.h"
#include <algorithm>
#include <vector>

using Vector = std::vector<double>;

KERNEL void normalProduct(const Vector &a, const Vector &x, Vector &ax, Vector &y) {
  const size_t rows = ax.size(), cols = x.size();
  for (size_t i = 0; i < rows; ++i) {
    ax[i] = 0;
    for (size_t j = 0; j < cols; ++j) ax[i] += a[i * cols + j] * x[j];
  }
  for (size_t j = 0; j < cols; ++j) {
    y[j] = 0;
    for (size_t i = 0; i < rows; ++i) y[j] += a[i * cols + j] * ax[i];
  }
}

int main() {
  int rows = size(1100), cols = size(1200), calls = size(50);
  double *entries = doubles(rows * cols), *values = doubles(cols);
  Vector a(entries, entries + rows * cols), x(values, values + cols), ax(rows), y(cols);
  start();
  for (int call = 0; call < calls; ++call) normalProduct(a, x, ax, y);
  std::copy(y.begin(), y.end(), values);
  stop();
}
