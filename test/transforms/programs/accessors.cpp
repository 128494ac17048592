// Loop nests written with the standard library's helpers, none of which should be left after canonicalising.
#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

struct Matrix {
  std::vector<float> cells;
  int columns;
  float &operator()(int row, int column) { return cells[row * columns + column]; }
};

template <class Body> void repeat(int count, Body body) {
  for (int index = 0; index < count; index++) body(index);
}

static float twice(float x) { return 2 * x; }
static float apply(float (*function)(float), float x) { return function(x); }

extern "C" {
void shortest(Matrix &a, Matrix &b, int size) {
  std::vector<float> needsCleanup(size);
  for (int row = 0; row < size; row++)
    for (int column = 0; column < size; column++)
      a(row, column) = std::min(a(row, column), std::min(b(row, column) + needsCleanup[column], 9.f));
}

void iterators(std::vector<std::vector<int>> &rows, int low, int high) {
  for (auto &row : rows)
    for (int &cell : row) cell = std::min({std::max(cell, low), high, 3 * low});
}

void lambda(std::array<float, 64> *out, int size) {
  for (int row = 0; row < size; row++) repeat(64, [&](int column) { out[row][column] += apply(twice, row); });
}

void scopes(float *out, int size) {
  for (int row = 0; row < size; row++)
    for (int column = 0; column < size; column++) {
      int at = row * size + column;
      if (row == column) continue;
      float old = out[at];
      if (old < 0) return;
      out[at] = old * 2;
    }
}
}
