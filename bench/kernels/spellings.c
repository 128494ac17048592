/* Ten kernels in five spellings. Build with -DSPELLING=0 to 4, and name the kernel as the argument.

   SPELLING  arrays                 counters  sums         loop order
   0         flat, passed           int       in a scalar  rows first
   1         fixed rows, passed     int       in place     rows first
   2         fixed, global          size_t    in a scalar  columns first
   3         flat, passed           unsigned  in place     columns first
   4         variable-length rows   long      in a scalar  columns first */
#include "c/harness.h"
#include <math.h>
#include <string.h>

enum { N = 600, STEPS = 40, TAPS = 7 };

#if SPELLING == 0 || SPELLING == 3
#define ARRAYS , double *c, const double *a, const double *b, double *x, double *y
#define AT(array, row, column) array[(row) * n + (column)]
#elif SPELLING == 2
static double c[N][N], a[N][N], b[N][N], x[N], y[N];
#define ARRAYS
#else
#if SPELLING == 1
#define WIDTH N
#else
#define WIDTH n
#endif
#define ARRAYS , double c[][WIDTH], double a[][WIDTH], double b[][WIDTH], double *x, double *y
#endif
#ifndef AT
#define AT(array, row, column) array[row][column]
#endif

#if SPELLING == 2
typedef size_t Index;
#elif SPELLING == 3
typedef unsigned Index;
#elif SPELLING == 4
typedef long Index;
#else
typedef int Index;
#endif

#if SPELLING == 1 || SPELLING == 3
#define SUM(target, start, update, end) { target = start; update(target); target = end(target); }
#else
#define SUM(target, start, update, end) { double sum = start; update(sum); target = end(sum); }
#endif

#define FOR(counter, from, to) for (Index counter = from; counter < to; counter++)
#if SPELLING < 2
#define BOTH(rows, columns) rows columns
#define TRIANGLE FOR(i, 0, n) FOR(j, 0, i + 1)
#else
#define BOTH(rows, columns) columns rows
#define TRIANGLE FOR(j, 0, n) FOR(i, j, n)
#endif
#define NEST(name) KERNEL void name(Index n ARRAYS)

#define PRODUCT(sum) FOR(k, 0, n) sum += AT(a, i, k) * AT(b, k, j)
NEST(product) { BOTH(FOR(i, 0, n), FOR(j, 0, n)) SUM(AT(c, i, j), 0, PRODUCT, +) }

#define DISTANCE(sum) FOR(k, 0, n) sum += (AT(a, i, k) - AT(b, j, k)) * (AT(a, i, k) - AT(b, j, k))
NEST(distances) { BOTH(FOR(i, 0, n), FOR(j, 0, n)) SUM(AT(c, i, j), 0, DISTANCE, sqrt) }

#define GRAM(sum) FOR(k, 0, n) sum += AT(a, i, k) * AT(a, j, k)
NEST(syrk) { TRIANGLE SUM(AT(c, i, j), AT(c, i, j) / 2, GRAM, +) }

#define MOMENT(sum) FOR(k, 0, n) sum += (AT(a, k, i) - x[i]) * (AT(a, k, j) - x[j])
#define MEAN(sum) sum / n
NEST(covariance) { TRIANGLE SUM(AT(c, i, j), 0, MOMENT, MEAN) }

#define ABOVE(sum) FOR(k, i + 1, n) sum += AT(a, k, i) * AT(c, k, j)
NEST(trmm) { BOTH(FOR(i, 0, n), FOR(j, 0, n)) SUM(AT(c, i, j), AT(c, i, j), ABOVE, MEAN) }

#define SOLVED(sum) FOR(k, 0, i) sum -= AT(a, i, k) * AT(c, k, j)
#define PIVOTED(sum) sum / (AT(a, i, i) + n)
NEST(trsm) { BOTH(FOR(i, 0, n), FOR(j, 0, n)) SUM(AT(c, i, j), AT(c, i, j), SOLVED, PIVOTED) }

#define LEAST(sum) FOR(k, 0, n) if (AT(a, i, k) + AT(b, k, j) < sum) sum = AT(a, i, k) + AT(b, k, j)
NEST(min_plus) { BOTH(FOR(i, 0, n), FOR(j, 0, n)) SUM(AT(c, i, j), 9, LEAST, +) }

#define WINDOW(sum) FOR(u, 0, TAPS) FOR(v, 0, TAPS) sum += AT(a, i + u, j + v) * x[u * TAPS + v]
NEST(filter) { FOR(t, 0, 4) BOTH(FOR(i, 0, n - TAPS), FOR(j, 0, n - TAPS)) SUM(AT(c, i, j), AT(c, i, j), WINDOW, MEAN) }

#define ROW(sum) FOR(j, 0, n) sum += AT(a, i, j) * y[j]
#define COLUMN(sum) FOR(j, 0, n) sum += AT(a, j, i) * x[j]
NEST(mvt) {
  FOR(t, 0, STEPS) {
    FOR(i, 0, n) SUM(x[i], x[i], ROW, MEAN)
    FOR(i, 0, n) SUM(y[i], 1, COLUMN, MEAN)
  }
}

NEST(gauss_seidel) {
  FOR(t, 0, STEPS / 4) BOTH(FOR(i, 1, n - 1), FOR(j, 1, n - 1))
    AT(c, i, j) = (AT(c, i - 1, j) + AT(c, i + 1, j) + AT(c, i, j - 1) + AT(c, i, j + 1) + AT(a, i, j)) / 5;
}

int main(int argc, char **argv) {
  Index n = size(N);
  double *data[] = {doubles(N * N), doubles(N * N), doubles(N * N), doubles(N), doubles(N)};
#if SPELLING == 2
  void *own[] = {c, a, b, x, y};
  for (int at = 0; at < 5; at++) memcpy(own[at], data[at], at < 3 ? sizeof c : sizeof x);
#define RUN(name) if (!strcmp(argv[1], #name)) name(n)
#else
#define RUN(name) if (!strcmp(argv[1], #name)) name(n, (void *)data[0], (void *)data[1], (void *)data[2], data[3], data[4])
#endif
  start();
  RUN(product); RUN(distances); RUN(syrk); RUN(covariance); RUN(trmm);
  RUN(trsm); RUN(min_plus); RUN(filter); RUN(mvt); RUN(gauss_seidel);
#if SPELLING == 2
  memcpy(data[0], c, sizeof c), memcpy(data[3], x, sizeof x), memcpy(data[4], y, sizeof y);
#endif
  stop();
}
