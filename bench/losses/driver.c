/* Usage: driver THEIRS.so OURS.so. Each line of input is a call: NAME INPUT-TYPE OUTPUT-TYPE N M P DENSITY ELEMENTS.
   For each it prints the seconds that the two take, best of several turns, and whether they wrote the same bytes. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_ELEMENTS = 8000100, TURNS = 3, MORE_TURNS = 9 };
typedef void (*Nest)(int, int, int, void *, const void *, const void *);

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}

/* Small positive values, so that no sum overflows. Returns the bytes. */
static size_t fill(void *to, const char *type, long count, double density, uint32_t state) {
  uint32_t chance = density * 65536;
#define FILL(T, scale)                                                 \
  if (!strcmp(type, #T)) {                                             \
    for (long i = 0; i < count; i++) {                                 \
      state = state * 1664525 + 1013904223;                            \
      ((T *)to)[i] = state >> 16 < chance ? (1 + (state >> 9 & 15)) * scale : 0; \
    }                                                                  \
    return count * sizeof(T);                                          \
  }
  FILL(double, 0.059) FILL(float, 0.059f) FILL(int, 1) FILL(short, 1) FILL(uint8_t, 1)
  abort();
}

/* The bytes before it are written, as those before a small array on the heap are. */
static char *array(size_t offset) { return (char *)memset(malloc(8L * MOST_ELEMENTS), 0, offset) + offset; }

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  void *libraries[] = {dlopen(argv[1], RTLD_NOW), dlopen(argv[2], RTLD_NOW)};
  /* The arrays start at unlike places in a page, as most programs' do. */
  char *a = array(1024), *b = array(1232), *c = array(1776);
  char *expected = malloc(8L * MOST_ELEMENTS), name[64], input[16], output[16];
  int n, m, p;
  double density;
  long count;
  while (scanf("%63s %15s %15s %d %d %d %lf %ld", name, input, output, &n, &m, &p, &density, &count) == 8) {
    Nest nests[] = {(Nest)dlsym(libraries[0], name), (Nest)dlsym(libraries[1], name)};
    double best[] = {1e9, 1e9};
    long calls[] = {1, 1};
    int same = 1;
    fill(a, input, count, density, 1), fill(b, input, count, 1, 2);
    for (int which = 0; which < 2; which++) {
      size_t bytes = fill(c, output, count, 1, 3);
      nests[which](n, m, p, c, a, b);
      if (which) same = !memcmp(c, expected, bytes);
      else memcpy(expected, c, bytes);
    }
    /* A call that looks slow gets more and longer turns, so that neither noise nor a branch predictor that has just
       learnt the other copy makes it a loss. */
    for (int turn = 0; turn < TURNS || (turn < MORE_TURNS && best[0] < 0.93 * best[1]); turn++)
      for (int which = 0; which < 2; which++) {
        double seconds;
        for (;; calls[which] *= 4) {
          double started = now();
          for (long call = 0; call < calls[which]; call++) nests[which](n, m, p, c, a, b);
          if ((seconds = now() - started) > (turn < TURNS ? 1e-4 : 1e-3)) break;
        }
        if (seconds / calls[which] < best[which]) best[which] = seconds / calls[which];
      }
    printf("%g %g %d\n", best[0], best[1], same);
  }
}
