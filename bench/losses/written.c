/* Loops as real programs have them, on which an optimiser easily loses. `written.ts` has the sizes of their calls. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#define NEST(name, Out, In) void name(int n, int m, int p, Out *c, const In *a, const In *b)
#define FOR(i, n) for (int i = 0; i < (n); i++)
static inline int clip(int x) { return x < 0 ? 0 : x > 255 ? 255 : x; }

/* Tiny trip counts in hot callers. */
static inline void multiply(int m, double *c, const double *a, const double *b) {
  FOR(i, m) FOR(j, m) {
    double s = 0;
    FOR(k, m) s += a[i * m + k] * b[k * m + j];
    c[i * m + j] = s;
  }
}
NEST(small_products, double, double) { FOR(e, n) multiply(m, c + e * m * m, a + e * m * m, b); }
NEST(horner, float, float) {
  FOR(i, n) {
    float s = 0;
    for (int k = m - 1; k >= 0; k--) s = s * a[i] + b[k];
    c[i] = s;
  }
}
NEST(mix_channels, float, float) {
  FOR(i, n) FOR(j, m) {
    float s = 0;
    FOR(k, p) s += a[i * p + k] * b[j * p + k];
    c[i * m + j] = s;
  }
}
NEST(deinterleave, short, short) { FOR(j, m) FOR(i, n) c[j * n + i] = a[i * m + j]; }
NEST(banded, double, double) {
  FOR(i, n) {
    double s = 0;
    for (int j = i > m ? i - m : 0; j <= (i + m < n ? i + m : n - 1); j++) s += a[i * (2 * m + 1) + j - i + m] * b[j];
    c[i] = s;
  }
}

/* Early exits. */
NEST(match_lengths, int, uint8_t) {
  FOR(i, n) {
    int k = 0;
    while (k < m && a[i + k] == b[k]) k++;
    c[i] = k;
  }
}
NEST(dominated, int, float) {
  FOR(i, n) {
    int count = 0;
    FOR(j, m) {
      int k = 0;
      for (; k < p; k++)
        if (a[i * p + k] >= b[j * p + k]) break;
      count += k == p;
    }
    c[i] = count;
  }
}
NEST(first_above, int, float) {
  FOR(i, n) {
    int j = 0;
    for (; j < m; j++)
      if (a[i * m + j] > b[i]) break;
    c[i] = j;
  }
}
NEST(halvings, int, double) {
  FOR(i, n) {
    double x = a[i];
    int steps = 0;
    while (x > 0.01 && steps < m) x = x * x * 0.5, steps++;
    c[i] = steps;
  }
}

/* Guards that mostly fail. */
NEST(reach, uint8_t, uint8_t) { FOR(i, n) FOR(k, p) if (a[i * p + k]) FOR(j, m) c[i * m + j] |= b[k * m + j]; }
NEST(splat, float, float) {
  FOR(y, n) FOR(x, m) if (a[y * m + x] != 0) FOR(v, p) FOR(u, p) c[(y + v) * (m + p) + x + u] += a[y * m + x] * b[v * p + u];
}
NEST(masked_logs, double, double) {
  FOR(i, n) {
    double s = 0;
    FOR(j, m) if (a[i * m + j] > 0) s += a[i * m + j] * log(b[i * m + j]);
    c[i] = s;
  }
}
NEST(masked_roots, float, float) { FOR(i, n) FOR(j, m) if (a[i * m + j] > 0) c[i * m + j] = powf(a[i * m + j], b[j]); }

/* Bytes and shorts, which LLVM vectorises well. */
NEST(blend, uint8_t, uint8_t) {
  FOR(y, n) FOR(x, m) c[y * m + x] = (a[y * m + x] * b[x] + c[y * m + x] * (255 - b[x]) + 128) >> 8;
}
NEST(grey, uint8_t, uint8_t) {
  FOR(y, n) FOR(x, m) {
    const uint8_t *pixel = a + 3 * (y * m + x);
    c[y * m + x] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) >> 8;
  }
}
NEST(halve, uint8_t, uint8_t) {
  FOR(y, n) FOR(x, m) {
    const uint8_t *top = a + 4 * y * m + 2 * x, *bottom = top + 2 * m;
    c[y * m + x] = (top[0] + top[1] + bottom[0] + bottom[1] + 2) >> 2;
  }
}
NEST(six_taps, uint8_t, uint8_t) {
  FOR(y, n) FOR(x, m) {
    const uint8_t *s = a + y * p + x;
    c[y * p + x] = clip((s[0] - 5 * s[p] + 20 * s[2 * p] + 20 * s[3 * p] - 5 * s[4 * p] + s[5 * p] + 16) >> 5);
  }
}
NEST(mix_voices, short, short) {
  FOR(v, m) FOR(i, n) {
    int s = c[i] + (a[v * n + i] * b[v] >> 8);
    c[i] = s > 32767 ? 32767 : s < -32768 ? -32768 : s;
  }
}
NEST(short_fir, short, short) {
  FOR(i, n) {
    int s = 0;
    FOR(k, m) s += a[i + k] * b[k];
    c[i] = s >> 15;
  }
}
NEST(hamming, int, int) {
  FOR(i, n) FOR(j, m) {
    int s = 0;
    FOR(k, p) s += __builtin_popcount(a[i * p + k] ^ b[j * p + k]);
    c[i * m + j] = s;
  }
}
NEST(row_maxima, uint8_t, uint8_t) {
  FOR(y, n) {
    uint8_t most = 0;
    FOR(x, m) most = a[y * m + x] > most ? a[y * m + x] : most;
    c[y] = most;
  }
}
NEST(look_up, uint8_t, uint8_t) { FOR(y, n) FOR(x, m) c[y * m + x] = b[a[y * m + x]]; }

/* Nests that LLVM turns into calls of the library, or into less work. */
NEST(copy_window, uint8_t, uint8_t) { FOR(y, n) FOR(x, m) ((uint8_t *restrict)c)[y * p + x] = a[y * p + x]; }
NEST(clear_window, float, float) { FOR(y, n) FOR(x, m) c[y * p + x] = 0; }
NEST(closed_sums, int, int) {
  FOR(i, n) {
    int s = 0;
    FOR(j, m) s += a[i] * j + b[i];
    c[i] = s;
  }
}
NEST(last_only, double, double) {
  FOR(i, n) {
    double s = 0;
    FOR(j, m) s = a[j * n + i] * b[i];
    c[i] = s;
  }
}

/* Fields of structs. */
typedef struct { float at[3], speed[3], mass, spare[9]; } Particle;
NEST(drift, Particle, float) { FOR(t, m) FOR(i, n) FOR(d, 3) c[i].at[d] += a[t] * c[i].speed[d]; }
NEST(weigh, float, Particle) {
  FOR(i, n) {
    float s = 0;
    FOR(j, m) s += a[i * m + j].mass * a[i * m + j].speed[0];
    c[i] = s;
  }
}

/* Rows that lie a power of two apart. */
NEST(row_sums, float, float) {
  FOR(i, n) {
    float s = 0;
    FOR(j, m) s += a[i * p + j];
    c[i] = s;
  }
}
NEST(running_sums, int, int) { FOR(i, n) for (int j = 1; j < m; j++) c[i * p + j] = c[i * p + j - 1] + a[i * p + j]; }
NEST(add_rows, double, double) { FOR(i, n) FOR(j, m) c[j] += b[i] * a[i * p + j]; }
NEST(butterflies, float, float) {
  for (int i = 0; i < n; i += 2 * m)
    for (int j = i; j < i + m; j++) {
      float x = c[j], y = c[j + m];
      c[j] = (x + y) * 0.70710678f, c[j + m] = (x - y) * 0.70710678f;
    }
}

/* Arrays that overlap in every call. */
static __attribute__((noinline)) void smooth(int n, int m, float *out, const float *in) {
  FOR(i, n) {
    float s = 0;
    FOR(j, m) out[i * m + j] = s = 0.5f * s + 0.5f * in[i * m + j];
  }
}
NEST(in_place, float, float) { smooth(n, m, c, p ? c : a); }
static __attribute__((noinline)) void add_scaled(int n, int m, double **to, double **from, const double *by) {
  FOR(j, m) FOR(i, n) to[i][j] = from[i][j] * 0.5 + by[i];
}
NEST(shared_rows, double, double) {
  static double *to[4096], *from[4096];
  if (to[n - 1] != c + (n - 1) * m) FOR(i, n) to[i] = from[i] = c + i * m;
  add_scaled(n, m, to, from, b);
}

/* Reductions and recurrences that are cheap as written. */
NEST(row_ranges, short, short) {
  FOR(y, n) {
    short least = 32767, most = -32768;
    FOR(x, m) {
      if (a[y * m + x] < least) least = a[y * m + x];
      if (a[y * m + x] > most) most = a[y * m + x];
    }
    c[y] = most - least;
  }
}
NEST(checksums, uint8_t, uint8_t) {
  FOR(y, n) {
    uint8_t s = 0;
    FOR(x, m) s += a[y * m + x];
    c[y] = s;
  }
}
NEST(any_differs, uint8_t, uint8_t) {
  FOR(y, n) {
    _Bool differs = 0;
    FOR(x, m) if (a[y * m + x] != b[x]) differs = 1;
    c[y] = differs;
  }
}
NEST(last_match, int, int) {
  FOR(y, n) {
    int at = -1;
    FOR(x, m) if (a[y * m + x] == b[y]) at = x;
    c[y] = at;
  }
}
NEST(arg_max, int, float) {
  FOR(y, n) {
    int best = 0;
    float most = a[y * m];
    FOR(x, m) if (a[y * m + x] > most) most = a[y * m + x], best = x;
    c[y] = best;
  }
}
NEST(moments, int, uint8_t) {
  FOR(y, n) {
    int sum = 0, squares = 0;
    FOR(x, m) sum += a[y * m + x], squares += a[y * m + x] * a[y * m + x];
    c[y] = squares - sum * sum / m;
  }
}
NEST(wide_sums, int, int) {
  FOR(y, n) {
    int64_t s = 0;
    FOR(x, m) s += (int64_t)a[y * m + x] * b[x];
    c[y] = s >> 4;
  }
}
NEST(summed_area, int, uint8_t) {
  for (int y = 1; y < n; y++) {
    int s = 0;
    FOR(x, m) s += a[y * m + x], c[y * m + x] = c[(y - 1) * m + x] + s;
  }
}
NEST(unfilter, uint8_t, uint8_t) { FOR(y, n) for (int x = 4; x < m; x++) c[y * m + x] = a[y * m + x] + c[y * m + x - 4]; }
NEST(differences, short, short) {
  FOR(y, n) {
    short before = 0;
    FOR(x, m) c[y * m + x] = a[y * m + x] - before, before = a[y * m + x];
  }
}
NEST(hashes, int, uint8_t) {
  FOR(y, n) {
    unsigned h = 5381;
    FOR(x, m) h = h * 33 + a[y * m + x];
    c[y] = h;
  }
}
NEST(count_paths, int, int) {
  for (int y = 1; y < n; y++)
    for (int x = 1; x < m; x++) c[y * p + x] = (c[(y - 1) * p + x] ^ c[y * p + x - 1]) + a[y * p + x];
}
NEST(coins, int, int) { FOR(k, n) for (int x = m - 1; x >= 1; x--) c[x] = (c[x] + c[x - 1]) & 1023; }
NEST(total, int, short) {
  int s = 0;
  FOR(y, n) FOR(x, m) s += abs(a[y * p + x] - b[y * p + x]);
  c[0] = s;
}
NEST(column_maxima, uint8_t, uint8_t) { FOR(y, n) FOR(x, m) c[x] = a[y * m + x] > c[x] ? a[y * m + x] : c[x]; }

/* Images and sound. */
NEST(erode, uint8_t, uint8_t) {
  FOR(y, n) FOR(x, m) {
    uint8_t least = 255;
    FOR(v, 3) FOR(u, 3) if (a[(y + v) * p + x + u] < least) least = a[(y + v) * p + x + u];
    c[y * p + x] = least;
  }
}
NEST(edges, uint8_t, uint8_t) {
  FOR(y, n) FOR(x, m) {
    const uint8_t *s = a + y * p + x;
    c[y * p + x] = clip(abs(s[2] - s[0] + 2 * (s[p + 2] - s[p]) + s[2 * p + 2] - s[2 * p]));
  }
}
NEST(threshold, uint8_t, uint8_t) { FOR(y, n) FOR(x, m) c[y * m + x] = a[y * m + x] > b[x] ? 255 : 0; }
NEST(add_residual, uint8_t, short) { FOR(y, n) FOR(x, m) c[y * p + x] = clip(c[y * p + x] + a[y * m + x] - 8); }
NEST(swap_channels, uint8_t, uint8_t) {
  FOR(y, n) FOR(x, m) FOR(k, 4) c[4 * (y * m + x) + k] = a[4 * (y * m + x) + (k == 3 ? 3 : 2 - k)];
}
NEST(mirror, uint8_t, uint8_t) { FOR(y, n) FOR(x, m) c[y * m + x] = a[y * m + m - 1 - x]; }
NEST(double_size, uint8_t, uint8_t) {
  FOR(y, n) FOR(x, m) FOR(v, 2) FOR(u, 2) c[(2 * y + v) * 2 * m + 2 * x + u] = a[y * m + x];
}
NEST(to_planes, float, uint8_t) { FOR(k, 3) FOR(y, n) FOR(x, m) c[(k * n + y) * m + x] = a[3 * (y * m + x) + k] * (1.f / 255); }
NEST(sprite, uint8_t, uint8_t) { FOR(y, n) FOR(x, m) if (a[y * m + x]) c[y * p + x] = a[y * m + x]; }
NEST(pool, float, float) {
  FOR(y, n) FOR(x, m) {
    float most = 0;
    FOR(v, p) FOR(u, p) {
      float value = a[(y * p + v) * m * p + x * p + u];
      most = value > most ? value : most;
    }
    c[y * m + x] = most;
  }
}
NEST(gains, float, float) { FOR(i, n) FOR(j, m) c[i * m + j] = a[i * m + j] * b[j]; }
NEST(decimate, float, float) {
  FOR(i, n) {
    float s = 0;
    FOR(k, m) s += a[i * p + k] * b[k];
    c[i] = s;
  }
}
NEST(complex_scale, float, float) {
  FOR(i, n) FOR(j, m) {
    const float *z = a + 2 * (i * m + j), *w = b + 2 * j;
    float re = z[0] * w[0] - z[1] * w[1], im = z[0] * w[1] + z[1] * w[0];
    c[2 * (i * m + j)] = re, c[2 * (i * m + j) + 1] = im;
  }
}

/* Matrices with leading dimensions, and triangles. */
NEST(turn, float, float) { FOR(i, n) FOR(j, m) c[j * p + i] = a[i * p + j]; }
NEST(turn_bytes, uint8_t, uint8_t) { FOR(i, n) FOR(j, m) c[j * p + i] = a[i * p + j]; }
NEST(tile_product, double, double) { FOR(i, n) FOR(k, m) FOR(j, n) c[i * p + j] += a[i * p + k] * b[k * p + j]; }
NEST(times_vector, double, double) {
  FOR(i, n) {
    double s = 0;
    FOR(j, m) s += a[i * p + j] * b[j];
    c[i] = s;
  }
}
NEST(smooth_rows, float, float) {
  FOR(i, n) for (int j = 1; j < m; j++) c[i * p + j] = 0.5f * c[i * p + j - 1] + a[i * p + j];
}
NEST(symmetrise, double, double) { FOR(i, n) FOR(j, i) c[j * p + i] = c[i * p + j]; }
NEST(forward, double, double) {
  FOR(i, n) {
    double s = b[i];
    FOR(j, i) s -= a[i * p + j] * c[j];
    c[i] = s / (n + a[i * p + i]);
  }
}
NEST(identity, double, double) { FOR(i, n) FOR(j, n) c[i * p + j] = i == j; }
NEST(polynomials, int, int) { FOR(i, n) FOR(j, m) c[i + j] = (c[i + j] + a[i] * b[j]) & 4095; }
NEST(inversions, int, int) {
  int count = 0;
  FOR(i, n) for (int j = i + 1; j < n; j++) count += a[i] > a[j];
  c[0] = count;
}
NEST(repeats, float, float) { FOR(r, m) FOR(i, n) c[i] = a[i] + b[i]; }
NEST(powers, double, double) {
  FOR(i, n) {
    double x = 1;
    FOR(j, m) c[i * m + j] = x, x *= 0.5 + a[i];
  }
}
NEST(histograms, int, uint8_t) { FOR(y, n) FOR(x, m) c[y * 32 + a[y * m + x]]++; }

/* Numerical code whose calls have a short loop. */
static __attribute__((noinline)) void stage(int n, int m, int p, float *re, float *im, const float *a, const float *b) {
  for (int i = 0; i < n; i += 2 * m)
    FOR(j, m) {
      float x = re[i + j + m] * a[j * p] + im[i + j + m] * b[j * p], y = im[i + j + m] * a[j * p] - re[i + j + m] * b[j * p];
      re[i + j + m] = 0.5f * re[i + j] - x + 1, im[i + j + m] = 0.5f * im[i + j] - y + 1;
      re[i + j] = 0.5f * re[i + j] + x, im[i + j] = 0.5f * im[i + j] + y;
    }
}
NEST(fft_stage, float, float) { stage(n, m, p, c, c + 10000, a, b); }
NEST(scale_columns, double, double) { FOR(j, m) FOR(i, n) c[i * m + j] = 0.5 * c[i * m + j] + 1 / (1 + b[j]); }
NEST(biquads, float, float) {
  FOR(j, m) {
    float s = 0, t = 0;
    FOR(i, n) {
      float x = a[i * m + j], y = 0.2f * x + s;
      s = 0.4f * x + 0.3f * y + t, t = 0.2f * x - 0.1f * y;
      c[i * m + j] = y;
    }
  }
}
NEST(rotations, double, double) {
  FOR(k, m - 1) FOR(i, n) {
    double x = c[i * m + k], y = c[i * m + k + 1];
    c[i * m + k] = 0.8 * x + 0.6 * y, c[i * m + k + 1] = 0.8 * y - 0.6 * x;
  }
}
NEST(scatter_matrix, double, double) { FOR(r, n) FOR(i, m) FOR(j, i + 1) c[i * m + j] += a[r * m + i] * a[r * m + j]; }
NEST(kronecker, double, double) { FOR(i, n) FOR(j, n) FOR(k, m) FOR(l, m) c[(i * m + k) * n * m + j * m + l] = a[i * n + j] * b[k * m + l]; }
NEST(diffuse, float, float) {
  float *other = c + n + 16;
  FOR(t, m) {
    for (int i = 1; i < n - 1; i++) other[i] = 0.25f * (c[i - 1] + c[i + 1]) + a[i];
    for (int i = 1; i < n - 1; i++) c[i] = other[i];
  }
}
NEST(laplacian, double, double) {
  for (int z = 1; z < n - 1; z++)
    for (int y = 1; y < m - 1; y++)
      for (int x = 1; x < p - 1; x++) {
        const double *s = a + (z * m + y) * p + x;
        c[(z * m + y) * p + x] = s[-1] + s[1] + s[-p] + s[p] + s[-m * p] + s[m * p] - 6 * s[0];
      }
}
NEST(unit_rows, float, float) {
  FOR(i, n) {
    float s = 1;
    FOR(j, m) s += a[i * m + j] * a[i * m + j];
    s = 1 / sqrtf(s);
    FOR(j, m) c[i * m + j] = a[i * m + j] * s;
  }
}
NEST(softmax, float, float) {
  FOR(i, n) {
    float s = 0;
    FOR(j, m) s += c[i * m + j] = expf(a[i * m + j]);
    FOR(j, m) c[i * m + j] /= s;
  }
}
NEST(thomas, double, double) {
  FOR(i, n) {
    for (int j = 1; j < m; j++) c[i * m + j] = a[i * m + j] - 0.3 * c[i * m + j - 1];
    for (int j = m - 2; j >= 0; j--) c[i * m + j] -= 0.3 * c[i * m + j + 1];
  }
}
NEST(shortest, int, int) {
  FOR(k, n) FOR(i, n) FOR(j, n) if (c[i * n + k] + c[k * n + j] < c[i * n + j]) c[i * n + j] = c[i * n + k] + c[k * n + j];
}
NEST(knapsack, int, int) {
  FOR(i, n) for (int w = m; w >= a[i]; w--) c[w] = c[w - a[i]] + b[i] - 16 > c[w] ? c[w - a[i]] + b[i] - 16 : c[w];
}
NEST(overlap_add, float, float) { FOR(f, n) FOR(k, m) c[f * p + k] += a[f * m + k] * b[k]; }
NEST(full_convolution, float, float) { FOR(i, n) FOR(j, m) c[i + j] += a[i] * b[j]; }
NEST(lags, double, double) {
  FOR(lag, m) {
    double s = 0;
    for (int i = lag; i < n; i++) s += a[i] * a[i - lag];
    c[lag] = s;
  }
}
NEST(predict, float, float) {
  for (int i = m; i < n; i++) {
    float s = a[i];
    FOR(k, m) s += 0.01f * b[k] * c[i - 1 - k];
    c[i] = s;
  }
}
NEST(depthwise, float, float) {
  FOR(y, n) FOR(x, n) FOR(k, m) {
    float s = 0;
    FOR(v, p) FOR(u, p) s += a[((y + v) * (n + p) + x + u) * m + k] * b[(v * p + u) * m + k];
    c[(y * n + x) * m + k] = s;
  }
}
NEST(unfold, float, float) {
  FOR(v, p) FOR(u, p) FOR(y, n) FOR(x, m)
    c[((v * p + u) * n + y) * m + x] = y + v - 1 < 0 || y + v - 1 >= n || x + u - 1 < 0 || x + u - 1 >= m ? 0 : a[(y + v - 1) * m + x + u - 1];
}
NEST(nearest, int, float) {
  FOR(i, n) {
    float least = 1e30f;
    int best = 0;
    FOR(j, m) {
      float s = 0;
      FOR(k, p) s += (a[i * p + k] - b[j * p + k]) * (a[i * p + k] - b[j * p + k]);
      if (s < least) least = s, best = j;
    }
    c[i] = best;
  }
}
NEST(block_search, int, uint8_t) {
  FOR(v, n) FOR(u, n) {
    int s = 0;
    FOR(y, m) FOR(x, m) s += abs(a[(v + y) * p + u + x] - b[y * p + x]);
    c[v * n + u] = s;
  }
}
NEST(byte_products, int, uint8_t) {
  FOR(i, n) FOR(j, m) {
    int s = 0;
    FOR(k, p) s += a[i * p + k] * (int8_t)b[j * p + k];
    c[i * m + j] = s;
  }
}
NEST(bit_planes, uint8_t, uint8_t) { FOR(i, n) FOR(k, 8) c[8 * i + k] = a[i] >> k & 1; }
NEST(mean_channels, short, short) {
  FOR(i, n) {
    int s = 0;
    FOR(k, m) s += a[i * m + k];
    c[i] = s / m;
  }
}
NEST(shift_rows, int, int) { FOR(i, n) FOR(j, m) c[i * m + j] = a[i * m + (j + p) % m]; }
NEST(near_pairs, int, float) {
  FOR(i, n) {
    int count = 0;
    FOR(j, m) {
      float x = a[3 * i] - b[3 * j], y = a[3 * i + 1] - b[3 * j + 1], z = a[3 * i + 2] - b[3 * j + 2];
      count += x * x + y * y + z * z < 0.1f;
    }
    c[i] = count;
  }
}

/* BLAS's increments, which are mostly 1. */
NEST(add_columns, double, double) { FOR(j, m) FOR(i, n) c[i * p] += b[j] * a[j * n + i]; }
NEST(column_dots, double, double) {
  FOR(j, m) {
    double s = 0;
    FOR(i, n) s += a[j * n + i] * b[i * p];
    c[j] = s;
  }
}
NEST(rank_one, float, float) { FOR(j, m) FOR(i, n) c[j * n + i] += a[i * p] * b[j * p]; }
