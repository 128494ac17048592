/* Runs product.c three times and prints a hash of its result. Given a size, it first prints the best time in milliseconds. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void product(int n, int m, int p, double *c, const double *a, const double *b);

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
  int n = argc > 1 ? atoi(argv[1]) : 600;
  size_t count = (size_t)n * n;
  double *c = malloc(3 * count * sizeof *c), *a = c + count, *b = a + count;
  if (c == NULL) return 1;
  for (size_t i = 0; i < 2 * count; i++) a[i] = (i * 7919 % 1009) / 1009.0;
  double best = 0;
  for (int round = 0; round < 3; round++) {
    double start = milliseconds();
    product(n, n, n, c, a, b);
    double elapsed = milliseconds() - start;
    if (round == 0 || elapsed < best) best = elapsed;
  }
  uint64_t hash = 14695981039346656037u;
  for (size_t i = 0; i < count * sizeof *c; i++) hash = (hash ^ ((unsigned char *)c)[i]) * 1099511628211u;
  if (argc > 1) printf("%f ", best);
  printf("%016llx\n", (unsigned long long)hash);
}
