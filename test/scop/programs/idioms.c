/* Loops as people write them. The comment before each kernel is its row in docs/coverage.md. */
#include "driver.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// flat `int` subscripts with run-time strides, and a scalar sum
KERNEL void flat(int n, int m, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}
RUN(flat, flat(N, M, P, A, B, C))

// leading dimensions apart from the sizes
KERNEL void leading(int n, int m, double *c, int ldc, const double *a, int lda) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) c[i + j * ldc] += a[j + i * lda];
}
RUN(leading, leading(N, M, A, N + 3, B, M + 1))

// a tensor view with a stride for each dimension
KERNEL void view(int n, int m, int p, float *out, long s0, long s1, const float *in) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++) out[i * s0 + j * s1 + k] = in[(k * m + j) * n + i];
}
RUN(view, view(N, M, P, F, 200, 14, G))

// row lengths such as `m + 1`, `4 * w` and `n * n`
KERNEL void odd_rows(int n, int m, int *d, uint8_t *rgba, double *cube) {
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= m; j++) d[i * (m + 1) + j] = d[(i - 1) * (m + 1) + j] - d[i * (m + 1) + j - 1];
  for (int y = 0; y < n; y++)
    for (int x = 0; x < m; x++)
      for (int c = 0; c < 3; c++) rgba[y * 4 * m + 4 * x + c] += rgba[y * 4 * m + 4 * x + 3];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) cube[i * n * n + j * n + k] += cube[k * n * n + j * n + i];
}
RUN(odd_rows, odd_rows(N, M, I, U, A))

// one array as `a[i * m + j]` and as `a[k]`
KERNEL void both_ways(int steps, int n, int m, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n; i++)
      for (int j = 0; j < m; j++) v[i * m + j] = u[(i - 1) * m + j] + u[i * m + j];
    for (int k = 0; k < n * m; k++) u[k] = 0.5 * v[k];
  }
}
RUN(both_ways, both_ways(P, N, M, A, B))

// one loop over all elements, taken apart by `/` and `%`
KERNEL void digits(int n, int m, int p, double *c, const double *a, const double *b) {
  for (int at = 0; at < n * m * p; at++) {
    int j = at % p, i = at / p % m, batch = at / (m * p);
    double sum = i > j;
    for (int k = 0; k < 3; k++) sum += a[(batch * m + i) * 3 + k] * b[k * p + j];
    c[(batch * p + j) * m + i] = sum;
  }
}
RUN(digits, digits(N, M, P, A, B, C))

// row pointers derived from flat subscripts
KERNEL void derived_rows(int n, int m, float *out, const float *in) {
  for (int i = 0; i < n; i++) {
    float *to = out + i * m;
    const float *from = in + (n - 1 - i) * m;
    for (int j = 0; j < m; j++) to[j] = from[m - 1 - j];
  }
}
RUN(derived_rows, derived_rows(N, M, F, G))

// pointers that walk (`*p++`)
KERNEL void walking(int n, int m, float *out, const float *in, const float *scale) {
  for (int i = 0; i < n; i++) {
    const float *s = scale;
    for (int j = 0; j < m; j++) *out++ = *in++ * *s++;
    in += 2;
  }
}
RUN(walking, walking(N, M, F, G, H))

// a running index (`a[at++]`)
KERNEL void running(int n, int m, int p, double *out, const double *in) {
  int at = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++) out[at++] = in[k * n + i] - j;
}
RUN(running, running(N, M, P, A, B))

// a pointer as the counter
KERNEL void pointer_counter(double *begin, double *end, int m, const double *w) {
  for (double *at = begin; at != end; ++at)
    for (const double *x = w; x < w + m; x++) *at += *x;
}
RUN(pointer_counter, pointer_counter(A, A + N, M, B))

// `unsigned` counters and subscripts
KERNEL void unsigned_counters(unsigned n, unsigned m, double *a) {
  for (unsigned j = 0; j < m; j++)
    for (unsigned i = 1; i < n; i++) a[i * m + j] += a[(i - 1) * m + j];
}
RUN(unsigned_counters, unsigned_counters(N, M, A))

// `size_t` counters that count down (`i-- > 0`)
KERNEL void size_down(size_t n, size_t m, double *a) {
  for (size_t i = n; i-- > 0;)
    for (size_t j = m; j > 0; j--) a[i * m + j - 1] += a[(i + 1) * m + j - 1];
}
RUN(size_down, size_down(N, M, A))

// `short` and `uint8_t` counters
KERNEL void narrow(short n, uint8_t from, uint8_t to, int *a) {
  for (short i = 0; i < n; i++)
    for (uint8_t j = from; j != to; j++) a[i * 256 + j] += i - j;
}
RUN(narrow, narrow(N, 130, 130 + M, I))

// `while` and `do` loops
KERNEL void while_do(int n, int m, double *a) {
  int i = 0;
  while (i < n) {
    int j = 0;
    do a[i * m + j] *= i;
    while (++j < m);
    i++;
  }
}
RUN(while_do, while_do(N, M, A))

// constant steps, with a loop for the rest
KERNEL void unrolled(int n, int m, double *y, const double *a) {
  for (int i = 0; i < n; i += 2) {
    int j = 0;
    for (; j + 2 <= m; j += 2) y[i] += a[i * m + j] * a[i * m + j + 1];
    for (; j < m; j++) y[i] -= a[i * m + j];
  }
}
RUN(unrolled, unrolled(N, M, A, B))

// steps known only at run time
KERNEL void stepping(int n, int m, int step, float *out, const float *in) {
  for (int y = 0; y < n; y += step)
    for (int x = 0; x < m; x += step) out[y * m + x] = in[y * m + x] + 1;
}
RUN(stepping, stepping(N, M, P / 2 + 1, F, G))

// division and remainder by run-time values
KERNEL void dividing(int n, int m, int k, float *out, const float *in) {
  for (int c = 0; c < n; c++)
    for (int x = 0; x < m; x++) out[c * m + x] = in[c / k * m + x] + in[c % k] + in[x / 2];
}
RUN(dividing, dividing(N, M, P + 1, F, G))

// triangular bounds and a branch on the diagonal
KERNEL void triangle(int n, double *a) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i; j < n; j++) {
      if (i == j) a[i * n + j] = 1;
      else a[i * n + j] -= a[j * n + i];
    }
}
RUN(triangle, triangle(N, A))

// `min` and `max` in bounds
KERNEL void banded(int n, int r, double *y, const double *a, const double *x) {
  for (int i = 0; i < n; i++)
    for (int j = MAX(0, i - r); j <= MIN(n - 1, i + r); j++) y[i] += a[i * n + j] * x[j];
}
RUN(banded, banded(N, P, A, B, C))

// loops tiled by hand
KERNEL void tiled(int n, int m, double *out, const double *in) {
  for (int ii = 0; ii < n; ii += 4)
    for (int jj = 0; jj < m; jj += 4)
      for (int i = ii; i < MIN(ii + 4, n); i++)
        for (int j = jj; j < jj + 4 && j < m; j++) out[j * n + i] = in[i * m + j];
}
RUN(tiled, tiled(N, M, A, B))

// `break` and `continue` on counters
KERNEL void breaking(int n, int m, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      if (j > i) break;
      if (j == 2) continue;
      a[i * m + j] += j;
    }
}
RUN(breaking, breaking(N, M, A))

// padding guards
KERNEL void padded(int h, int w, int k, float *out, const float *in, const float *taps) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int dy = -k / 2; dy <= k / 2; dy++)
        for (int dx = -1; dx <= 1; dx++) {
          int row = y + dy, col = x + dx;
          float v = row >= 0 && row < h && (unsigned)col < (unsigned)w ? in[row * w + col] : 0;
          sum += v * taps[(dy + k / 2) * 3 + dx + 1];
        }
      out[y * w + x] = sum;
    }
}
RUN(padded, padded(N, M, P, F, G, H))

static int clamp(int v, int low, int high) { return v < low ? low : v > high ? high : v; }

// clamped subscripts, in a small helper
KERNEL void clamped(int h, int w, uint8_t *out, const uint8_t *in) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      int sum = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) sum += in[clamp(y + dy, 0, h - 1) * w + clamp(x + dx, 0, w - 1)];
      out[y * w + x] = sum / 9;
    }
}
RUN(clamped, clamped(N, M, U, V))

// periodic boundaries (`(i + 1) % n`)
KERNEL void periodic(int n, int m, double *out, const double *in) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) out[i * m + j] = in[(i + 1) % n * m + j] - in[i * m + (j + m - 1) % m];
}
RUN(periodic, periodic(N, M, A, B))

// a subscript that data chooses (`flux < 0 ? j + 1 : j`)
KERNEL void upwind(int n, int m, double *out, const double *flux, const double *in) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m - 1; j++) {
      int donor = flux[i * m + j] < 0.5 ? j + 1 : j;
      out[i * m + j] = flux[i * m + j] * in[i * m + donor];
    }
}
RUN(upwind, upwind(N, M, A, B, C))

// two buffers that swap at each step
KERNEL void swapping(int steps, int n, double *now, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) next[i] = now[i - 1] + now[i + 1];
    double *old = now;
    now = next, next = old;
  }
  now[0] = 3;
}
RUN(swapping, swapping(P, M, A, B))

// buffers chosen by `t % 2`
KERNEL void alternating(int steps, int n, double (*u)[16]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++) u[(t + 1) % 2][i] = u[t % 2][i - 1] + u[t % 2][i + 1];
}
RUN(alternating, alternating(P, M, (void *)A))

// variable-length arrays
KERNEL void variable_length(int n, int m, int p, double a[n][m][p], double b[m][p]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++) a[i][j][k] += b[j][k];
}
RUN(variable_length, variable_length(N + 1, M + 1, P + 1, (void *)A, (void *)B))

double grid[12][13], other[13][12];
int grid_rows, grid_cols;

// global arrays with global sizes
KERNEL void globals(void) {
  for (int i = 0; i < grid_rows; i++)
    for (int j = 0; j < grid_cols; j++) grid[i][j] += other[j][i] + i;
}
RUN(globals, grid_rows = N, grid_cols = M, memcpy(other, A, sizeof other), globals(), keep_bytes(grid, sizeof grid))

typedef struct { int rows, cols; float *data; } Matrix;

// sizes and bases loaded from structs
KERNEL void in_structs(Matrix *out, const Matrix *in) {
  for (int i = 0; i < in->rows; i++)
    for (int j = 0; j < in->cols; j++) {
      if (in->data[i * in->cols + j] > 0) out->data[j * out->cols + i] = 1;
      else out->data[j * out->cols + i] -= 1;
    }
}
RUN(in_structs, in_structs(&(Matrix){M, N, F}, &(Matrix){N, M, G}))

__attribute__((noinline, optnone)) static void progress(void) {}

// a size and a base read both before the nest and within it
KERNEL void read_twice(const Matrix *a) {
  const int cols = a->cols;
  float *const cells = a->data;
  progress();
  for (int j = 0; j < cols; j++)
    for (int i = 1; i < a->rows; i++) cells[i * cols + j] += a->data[(i - 1) * a->cols + j];
}
RUN(read_twice, read_twice(&(Matrix){N, M, F}))

typedef struct { struct { int width, height; } *shape; float *weights, *bias; } Layer;

// chains of pointers to the sizes
KERNEL void chained(const Layer *layer, float *out) {
  for (int i = 0; i < layer->shape->height; i++)
    for (int j = 0; j < layer->shape->width; j++) out[i] += layer->weights[i * layer->shape->width + j];
}
RUN(chained, int shape[] = {M, N}; chained(&(Layer){(void *)shape, G}, F))

typedef struct { int count; double in[12][12], out[12][12], total; } State;

// several arrays in one struct
KERNEL void one_struct(State *s) {
  for (int i = 0; i < s->count; i++)
    for (int j = 0; j < s->count; j++) s->total += s->out[i][j] = s->in[j][i];
}
RUN(one_struct, State s = {N}; memcpy(s.in, A, sizeof s.in); one_struct(&s); keep_bytes(s.out, sizeof s.out); keep(s.total))

typedef struct { float x, y; double mass; } Body;

// arrays of structs
KERNEL void bodies(int n, int m, Body *b, const Body *from) {
  for (int i = 0; i < n; i++) {
    b[i] = from[i];
    for (int j = 0; j < m; j++) b[i].x += from[j].y * b[i].mass;
  }
}
RUN_ONCE(bodies, Body b[24]; for (int i = 0; i < 24; i++) b[i] = (Body){F[i], G[i], A[i]}; bodies(N, M, b, b + 12); keep_bytes(b, sizeof b))

// arrays of row pointers (`double **`)
KERNEL void row_pointers(int n, int m, double **c, double **a) {
  for (int j = 0; j < m; j++) c[0][j] = a[0][j];
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++)
      if (c[i - 1][j] + a[j][i] < c[i][j]) c[i][j] = c[i - 1][j];
}
RUN(row_pointers, row_pointers(N, M, rows_of(A), rows_of(B)))

// three levels of pointers (`double ***`)
KERNEL void planes(int n, int m, int p, double ***out, double ***in) {
  for (int k = 0; k < p; k++)
    for (int i = 1; i < n; i++)
      for (int j = 1; j < m; j++) out[i][j][k] = in[i - 1][j][k] + in[i][j - 1][k];
}
static double ***planes_of(double *cells, double **table[4]) {
  double **rows = rows_of(cells);
  for (int i = 0; i < 4; i++) table[i] = rows + i * 3 % 4 * 4;
  return table;
}
RUN(planes, double **out[4], **in[4]; planes((N + 1) / 3, (M + 1) / 3, P, planes_of(A, out), planes_of(B, in)))

// rows looked up from data
KERNEL void embedding(int n, int m, float *out, const int *token, const float *table) {
  for (int t = 0; t < n; t++)
    for (int c = 0; c < m; c++) out[t * m + c] = table[token[t] * m + c];
}
RUN(embedding, embedding(N, M, F, X, G))

// stores to rows looked up from data
KERNEL void scatter(int n, int m, float *table, const int *token, const float *grad) {
  for (int t = 0; t < n; t++)
    for (int c = 0; c < m; c++) table[token[t] * m + c] += grad[t * m + c];
}
RUN(scatter, scatter(N, M, F, X, G))

// a table indexed by a byte
KERNEL void histogram(int h, int w, int *counts, const uint8_t *image) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) counts[y * 256 + image[y * w + x]]++;
}
RUN(histogram, histogram(N, M, I, U))

// optional operands (`bias ? bias[o] : 0`)
KERNEL void optional(int n, int m, float *out, const float *in, const float *bias, int twice) {
  for (int i = 0; i < n; i++)
    for (int o = 0; o < m; o++) {
      float value = bias ? bias[o] : 0;
      if (twice)
        for (int k = 0; k < 2; k++) value += in[i * 2 + k];
      out[i * m + o] = value;
    }
}
RUN(optional, optional(N, M, F, G, P & 1 ? NULL : H, P > 2))

// a call made in place, with the output as an input
KERNEL void in_place(int n, int m, float *out, const float *in, const float *gain) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) out[i * m + j] = in[i * m + j] * gain[j];
}
RUN(in_place, in_place(N, M, F, F, H))

// a maximum and its position
KERNEL void arg_max(int n, int m, int *best, const float *a) {
  for (int i = 0; i < n; i++) {
    float highest = -INFINITY;
    int at = -1;
    for (int j = 0; j < m; j++)
      if (a[i * m + j] > highest) highest = a[i * m + j], at = j;
    best[i] = at;
  }
}
RUN(arg_max, arg_max(N, M, I, F))

// a small local array of sums
KERNEL void local_sums(int n, int m, float *out, const float *in) {
  for (int i = 0; i < n; i++) {
    float sums[4] = {0};
    for (int j = 0; j < m; j++)
      for (int c = 0; c < 4; c++) sums[c] += in[(i * m + j) * 4 + c];
    for (int c = 0; c < 4; c++) out[i * 4 + c] = sums[c];
  }
}
RUN(local_sums, local_sums(N, M, F, G))

// `expf`, `sqrtf` and `tanhf`
KERNEL void softmax(int n, int m, float *out, const float *in) {
  for (int i = 0; i < n; i++) {
    float total = 0;
    for (int j = 0; j < m; j++) total += out[i * m + j] = expf(in[i * m + j]);
    for (int j = 0; j < m; j++) out[i * m + j] = tanhf(out[i * m + j] / sqrtf(total));
  }
}
RUN(softmax, softmax(N, M, F, G))

// `log`, whose `errno` depends on the argument
KERNEL void logarithms(int n, int m, double *out, const int *in) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) out[i * m + j] = log(in[i * m + j] / 20);
}
RUN(logarithms, logarithms(N, M, A, I))

// `memset` and `memcpy` of rows
KERNEL void block_rows(int n, int m, double *out, double *saved, const double *in) {
  for (int i = 0; i < n; i++) {
    memmove(saved + i * m, out + i * m, m * sizeof *out);
    memset(out + i * m, 0, m * sizeof *out);
    for (int k = 0; k < n; k++)
      for (int j = 0; j < m; j++) out[i * m + j] += in[k * m + j];
  }
}
RUN(block_rows, block_rows(N, M, A, B, C))

// an imperfect nest with a value hoisted by hand
KERNEL void hoisted(int n, double *a) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      double factor = a[i * n + k] / a[k * n + k];
      for (int j = k; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
    }
}
RUN(hoisted, hoisted(N, A))

// a loop that data can skip
KERNEL void skipping(int n, int m, double *c, const int *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++) {
      if (a[i * n + k] < 0) continue;
      for (int j = 0; j < m; j++) c[i * m + j] += 100 / (a[i * n + k] + 1) * b[k * m + j];
    }
}
RUN(skipping, skipping(N, M, A, I, B))

// swaps and values carried from one iteration to the next
KERNEL void carried(int n, double *a) {
  for (int i = 0; i < n; i++) {
    double before = 0, earlier = 1;
    for (int j = 0; j < i; j++) {
      double t = a[i * n + j];
      a[i * n + j] = a[j * n + i] + earlier;
      a[j * n + i] = t;
      earlier = before, before = t;
    }
  }
}
RUN(carried, carried(N, A))

// a `switch` in the body
KERNEL void switching(int n, int m, int *a, const int *kind) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) switch (kind[j]) {
      case 0: a[i * m + j] = 0; break;
      case 1: case 5: a[i * m + j] += i; break;
      case 2: break;
      default: a[i * m + j] ^= j;
      }
}
RUN(switching, switching(N, M, I, X))

// a local array whose length is a `const int`
KERNEL void in_pairs(int n, int m, int p, float *out, const float *in, const float *weight) {
  const int rows = 2;
  for (int b = 0; b < n; b += rows)
    for (int o = 0; o < m; o++) {
      float sums[rows];
      for (int r = 0; r < rows; r++) sums[r] = 0;
      for (int k = 0; k < p; k++)
        for (int r = 0; r < rows; r++) sums[r] += in[(b + r) * p + k] * weight[o * p + k];
      for (int r = 0; r < rows; r++) out[(b + r) * m + o] = sums[r];
    }
}
RUN(in_pairs, in_pairs(N, M, P, F, G, H))

// `pow(x, 2)`
KERNEL void spread(int n, int m, float *out, const float *x) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) out[j] += pow(x[i * m + j] - x[j], 2);
}
RUN(spread, spread(N, M, F, G))

typedef struct { int width, stride; const float *pixels; } Strip;
// fields of a struct that are read only under a condition
KERNEL void padded_strip(int n, int m, const Strip *strip, float *out) {
  for (int x = 0; x < n; x++)
    for (int k = 0; k < m; k++) {
      int at = x * strip->stride + k - 1;
      if (at >= 0 && at < strip->width) out[x] += strip->pixels[at];
    }
}
RUN(padded_strip, _Alignas(16) Strip strip = {N, P, G}; padded_strip(N, M, &strip, F))

typedef struct { const double *weights; double output; } Neuron;
// an array of structs, each with a row and a result
KERNEL void fire(int n, int m, Neuron *neurons, const double *x) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < m; j++) sum += neurons[i].weights[j] * x[j];
    neurons[i].output = sum;
  }
}
RUN(fire, Neuron neurons[12]; for (int i = 0; i < N; i++) neurons[i].weights = A + 13 * i; fire(N, M, neurons, B);
    for (int i = 0; i < N; i++) keep(neurons[i].output))

// rows that are reached only under a condition
KERNEL void shortcuts(int n, double **d) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i][k] > 0 && d[k][j] > 0) d[i][j] = d[i][k] + d[k][j] - d[i][j];
}
RUN(shortcuts, shortcuts(N, rows_of(A)))

// values used after the nest
KERNEL double used_after(int n, int m, const double *a) {
  double total = 0, last = -1;
  int i, j = -5;
  for (i = 0; i < n; i++)
    for (j = 0; j < m; j++) total += last = a[i * m + j];
  return total + 2 * last + 3 * i + 5 * j;
}
RUN(used_after, keep(used_after(N, M, A)))

// an `assert` on a subscript
KERNEL void asserting(int n, size_t length, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      assert(a != NULL && (size_t)(i * n + j) < length);
      a[i * n + j] += 1;
    }
}
RUN(asserting, asserting(N, N * N, A))

// an error return
KERNEL int returning(int n, int m, int room, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      if (i * m + j >= room) return -1;
      a[i * m + j] = i;
    }
  return 0;
}
RUN(returning, keep(returning(N, M, P == 3 ? 20 : N * M, A)))
