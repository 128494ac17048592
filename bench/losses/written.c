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
