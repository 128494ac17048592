/* Compares functions in lanes with the C library's own, bits and errno.
   compare COUNT NAME...: COUNT blocks of random and hard arguments, or with 0, every float.
   With -1, every float from 2^-15 to 2^17 in size. SEED in the environment gives other random ones. */
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 4096 };
static uint64_t state = 1;
static uint64_t next(void) {
  uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9, z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}
static double unit(void) { return (int64_t)next() * 0x1p-63; }

/* Each kind of block strains another part of a formula. */
static double argument(long kind) {
  static const double special[] = {0, -0.0, 1, -1, 2, 0.5, -3, INFINITY, -INFINITY, NAN, 0x1p-1060, 0x1p-140, 0x1p127, 1e308};
  switch (kind % 10) {
  case 0: return unit();
  case 1: return 8 * unit();
  case 2: return 100 * unit();
  case 3: return 760 * unit();
  case 4: return ldexp(unit(), (int)(next() % 64) - 32);
  case 5: return 1 + ldexp(unit(), -(int)(next() % 50));
  case 6: return (next() >> (38 + next() % 26)) * M_PI_2 + ldexp(unit(), -(int)(next() % 60));
  case 7: return (int)(24 * unit()) / 2.0;
  case 8: return next() % 8 ? fabs(3 * unit()) : special[next() % (sizeof special / sizeof *special)];
  default: return ldexp(unit(), (int)(next() % 2100) - 1075);
  }
}

/* The linker sends the calls of the code in lanes here. A library that is `SLOPPY` is sometimes an ulp out. */
static long calls;
static int is_sloppy;
static int is_off(double x) { return is_sloppy && fabs(x) < 99 && (int)(x * 4096) % 61 == 7; }
#define WRAP(type, name, ...)                                                                                          \
  type __real_##name(type, type);                                                                                      \
  type __wrap_##name(type x, type y) {                                                                                 \
    type result = __real_##name(x, y);                                                                                 \
    return calls++, is_off(x) ? result * (1 + (sizeof x > 4 ? 0x1p-52 : 0x1p-23)) : result;                            \
  }
#include "functions.h"
FUNCTIONS(WRAP)
#define WRAP_SINCOS(type, name, ...)                                                                                   \
  void __real_##name(type, type *, type *);                                                                            \
  void __wrap_##name(type x, type *s, type *c) {                                                                       \
    __real_##name(x, s, c), calls++;                                                                                   \
    if (is_off(x)) *s *= 1 + (sizeof x > 4 ? 0x1p-52 : 0x1p-23), *c *= 1 + (sizeof x > 4 ? 0x1p-52 : 0x1p-23);         \
  }
BOTH(WRAP_SINCOS, sincos, )

#define COMPARE(type, name, ...)                                                                                       \
  void name##_in_lanes(int, type *, const type *, const type *);                                                       \
  static void compare_##name(long blocks) {                                                                            \
    static type x[N], y[N], ours[N], theirs[N];                                                                        \
    long wrong = 0, fewest = N;                                                                                        \
    for (long block = 0; block < (blocks > 0 ? blocks : (1L << 32) / N); block++) {                                    \
      if (blocks < 0 && (unsigned)((block * N >> 23 & 255) - 112) >= 32) continue;                                     \
      for (uint32_t i = 0, bits = block * N; i < N; i++, bits++)                                                       \
        if (blocks > 0) x[i] = argument(block), y[i] = #name[0] == 'p' ? argument(block / 10) : 0;                     \
        else __builtin_memcpy(&x[i], &bits, 4);                                                                        \
      errno = calls = 0;                                                                                               \
      name##_in_lanes(N, ours, x, y);                                                                                  \
      int left = errno;                                                                                                \
      errno = 0, fewest = calls < fewest ? calls : fewest;                                                             \
      for (int i = 0; i < N; i++) theirs[i] = name(__VA_ARGS__);                                                       \
      if (left != errno && wrong++ < 5) printf(#name " leaves errno %d\n", left);                                      \
      if (memcmp(ours, theirs, sizeof ours) == 0) continue;                                                            \
      for (int i = 0; i < N; i++)                                                                                      \
        if (memcmp(&ours[i], &theirs[i], sizeof(type)) && wrong++ < 5)                                                 \
          printf(#name "(%a, %a) is %a, not %a\n", x[i], y[i], theirs[i], ours[i]);                                    \
    }                                                                                                                  \
    printf(#name ": %ld wrong, %s\n", wrong, fewest < N / 2 ? "in lanes" : "called"), fflush(stdout);                  \
  }
#define ENTRY(type, name, ...) {#name, compare_##name},
FUNCTIONS(COMPARE)
PARTS(COMPARE)
static const struct {
  const char *name;
  void (*compare)(long);
} functions[] = {FUNCTIONS(ENTRY) PARTS(ENTRY)};

int main(int count, char **args) {
  if (getenv("SEED")) state = strtoull(getenv("SEED"), NULL, 0) << 48;
  is_sloppy = getenv("SLOPPY") != NULL;
  for (int arg = 2; arg < count; arg++)
    for (size_t at = 0; at < sizeof functions / sizeof *functions; at++)
      if (strcmp(args[arg], functions[at].name) == 0) functions[at].compare(atol(args[1]));
}
