/* The C++ rows of docs/coverage.md. */
#include "driver.h"
#include <algorithm>
#include <array>
#include <complex>
#include <numeric>
#include <ranges>
#include <span>
#include <vector>

using Vector = std::vector<double>;
using Table = std::vector<Vector>;

static Table table(int n, int m, const double *cells) {
  Table rows;
  for (int i = 0; i < n; i++) rows.emplace_back(cells + i * m, cells + (i + 1) * m);
  return rows;
}
static void keep(const Vector &values) { keep_bytes(values.data(), values.size() * sizeof(double)); }
static void keep(const Table &rows) {
  for (const Vector &row : rows) keep(row);
}

// `std::vector`, with `size()` in the bounds
KERNEL void vectors(Vector &y, const Vector &a, const Vector &x) {
  for (size_t j = 0; j < x.size(); ++j)
    for (size_t i = 0; i < y.size(); ++i) y[i] += a[i * x.size() + j] * x[j];
}
RUN(vectors, Vector y(A, A + N); vectors(y, Vector(B, B + N * M), Vector(C, C + M)); keep(y))

// `std::vector::at`
KERNEL void checked(int n, int m, Vector &out, const Vector &in) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) out.at(j * n + i) = in.at(i * m + j);
}
RUN(checked, Vector out(N * M); checked(N, M, out, Vector(A, A + N * M)); keep(out))

// `std::vector` of `std::vector`
KERNEL void nested(size_t n, size_t m, Table &out, const Table &in) {
  for (size_t i = 0; i < n; ++i)
    for (size_t j = 0; j < m; ++j) out[j][i] += in.at(i).at(j);
}
RUN(nested, Table out = table(M, N, A); nested(N, M, out, table(N, M, B)); keep(out))

// three levels of `std::vector`
KERNEL void pooled(std::vector<Table> &out, const std::vector<Table> &in) {
  for (size_t c = 0; c < in.size(); ++c)
    for (size_t y = 0; y < out[c].size(); ++y)
      for (size_t x = 0; x < out[0][0].size(); ++x)
        for (size_t dy = 0; dy < 2; ++dy) out[c][y][x] = std::max(out[c][y][x], in[c][2 * y + dy][x]);
}
RUN(pooled, std::vector<Table> out(2, table(N, M, A)); pooled(out, {table(2 * N, M, B), table(2 * N, M, C)});
    keep(out[0]); keep(out[1]))

// each row's own `size()` as a bound
KERNEL void row_sizes(Vector &sums, const Table &in) {
  for (size_t i = 0; i < in.size(); ++i)
    for (size_t j = 0; j < in[i].size(); ++j) sums[j] += in[i][j];
}
RUN(row_sizes, Vector sums(M); row_sizes(sums, table(N, M, B)); keep(sums))

// `std::span` and range-based `for`
KERNEL void spans(std::span<float> out, std::span<const float> in) {
  for (float &sum : out)
    for (float value : in) sum += value * sum;
}
RUN(spans, spans({F, size_t(N)}, {G, size_t(M)}))

// `std::fill`, `std::inner_product` and `std::max`
KERNEL void algorithms(int n, int m, double *out, double *scratch, const double *a) {
  for (int i = 0; i < n; ++i) {
    std::fill(scratch + i * m, scratch + (i + 1) * m, 1.5);
    out[i] = std::max(std::inner_product(a + i * m, a + (i + 1) * m, a, 0.0), 0.25);
  }
}
RUN(algorithms, algorithms(N, M, A, B, C))

class Image {
public:
  Image(int height, int width, float *pixels) : height_(height), width_(width), pixels_(pixels) {}
  int height() const { return height_; }
  int width() const { return width_; }
  float &operator()(int y, int x) const {
    assert(y >= 0 && y < height_ && x >= 0 && x < width_);
    return pixels_[y * width_ + x];
  }

private:
  int height_, width_;
  float *pixels_;
};

// a small accessor class with an `assert`
KERNEL void accessors(const Image &out, const Image &in) {
  for (int x = 1; x < in.width(); ++x)
    for (int y = 0; y < in.height(); ++y) out(y, x) = in(y, x) - in(y, x - 1);
}
RUN(accessors, accessors(Image(N, M, F), Image(N, M, G)))

using Square = std::array<std::array<double, 12>, 12>;

// `std::array` of `std::array`, and a lambda
KERNEL void arrays(int n, Square &a) {
  auto relax = [&](int i, int j, int k) { a[i][j] = std::min(a[i][j], a[i][k] + a[k][j]); };
  for (int k = 0; k < n; ++k)
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) relax(i, j, k);
}
RUN(arrays, arrays(N, *reinterpret_cast<Square *>(A)))

// `std::views::iota` and `std::span::subspan`
KERNEL void views(size_t n, size_t m, float *out, std::span<const float> in) {
  for (size_t i : std::views::iota(size_t{0}, n))
    for (size_t j : std::views::iota(size_t{0}, m))
      for (float value : in.subspan(i * m, m)) out[i * m + j] += value;
}
RUN(views, views(N, M, F, {G, size_t(N * M)}))

// `std::swap` of two vectors at each step
KERNEL void exchanged(int steps, int n, Vector &now, Vector &next) {
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i) next[i] = now[i - 1] - now[i + 1];
    std::swap(now, next);
  }
}
RUN(exchanged, Vector u(A, A + N); Vector v(B, B + N); exchanged(P, N, u, v); keep(u); keep(v); exchanged(P, N, u, u);
    keep(u))

// products of `std::complex`
KERNEL void complex_products(int n, int m, std::complex<float> *y, const std::complex<float> *a) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) y[i] += a[i * m + j] * a[j];
}
RUN(complex_products, complex_products(N, M, (std::complex<float> *)F, (std::complex<float> *)G))

struct Colour {
  float r, g, b, a;
};
static Colour blend(Colour x, Colour y) { return {x.r + y.g, x.g - y.r, x.b * y.b, y.a}; }

// structs of floats, passed by value
KERNEL void by_value(int n, int m, Colour *out, const Colour *in) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) out[i] = blend(out[i], in[j * n + i]);
}
RUN(by_value, by_value(N, M, (Colour *)F, (Colour *)G))
