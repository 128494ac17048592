/* Matrix product on a class that wraps std::vector. */
#include "harness.h"
#include <algorithm>
#include <vector>

class Matrix {
public:
  Matrix(size_t rows, size_t cols, const double *values) : rows_(rows), cols_(cols), data_(values, values + rows * cols) {}
  size_t rows() const { return rows_; }
  size_t cols() const { return cols_; }
  double &operator()(size_t r, size_t c) { return data_[r * cols_ + c]; }
  double operator()(size_t r, size_t c) const { return data_[r * cols_ + c]; }
  void copyTo(double *out) const { std::copy(data_.begin(), data_.end(), out); }

private:
  size_t rows_, cols_;
  std::vector<double> data_;
};

KERNEL void multiplyAdd(Matrix &c, const Matrix &a, const Matrix &b) {
  for (size_t i = 0; i < a.rows(); ++i)
    for (size_t j = 0; j < b.cols(); ++j)
      for (size_t k = 0; k < a.cols(); ++k) c(i, j) += a(i, k) * b(k, j);
}

int main() {
  size_t n = size(600), m = size(650), p = size(620);
  double *result = doubles(n * m);
  Matrix c(n, m, result), a(n, p, doubles(n * p)), b(p, m, doubles(p * m));
  start();
  multiplyAdd(c, a, b);
  c.copyTo(result);
  stop();
}
