/* Uses the C library, the calling conventions and the stack. It must print the same natively and as WebAssembly. */
#include <ctype.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void formats(void) {
  static const char *const real[] = {"%f", "%.0f", "%#.0f", "%+12.3e", "%g", "%.17g", "%#g", "%-12.2G|", "%012.4f", "%a", "%.2A", "%.30f", "% .0e"};
  static const double reals[] = {0, -0.0, 0.5, 1.5, 2.5, 0.1, 1e-5, 0.0001, 99999.95, 123456789, 9.9995, 1e22, -1e300, 5e-324, DBL_MAX, INFINITY, NAN};
  for (size_t f = 0; f < sizeof real / sizeof *real; f++)
    for (size_t v = 0; v < sizeof reals / sizeof *reals; v++) printf(real[f], reals[v]), putchar('\n');
  static const char *const whole[] = {"%d", "%+5i", "%-5u|", "%05d", "%.0d", "%8.3d", "%#x", "%#08X", "%#o", "%hhd", "%hu", "% d"};
  static const int wholes[] = {0, 7, -7, 200, 70000, INT_MIN};
  for (size_t f = 0; f < sizeof whole / sizeof *whole; f++)
    for (size_t v = 0; v < sizeof wholes / sizeof *wholes; v++) printf(whole[f], wholes[v]), putchar('\n');
  printf("%lld %llu %zu %lx %*d|%*d|%.*s|%5s|%c%%%p é\n", LLONG_MIN, ULLONG_MAX, sizeof(int), -1L, 4, 1, -4, 2, 2, "abc", "é", 'x', NULL);
  char small[6];
  printf("%d %s\n", snprintf(small, sizeof small, "%d", 12345678), small);
}

static void strings(void) {
  char text[64] = "one, two;;three", *end;
  for (char *word = strtok(text, ",; "); word; word = strtok(NULL, ",; ")) fputs(word, stdout);
  strcat(strcpy(text, "Hello"), ", World");
  printf("%zu %s %s %s %zu\n", strlen(text), strchr(text, 'o'), strrchr(text, 'o'), strstr(text, "Wor"), strcspn(text, " "));
  printf("%d %d %d %d\n", strcmp(text, "Hello") > 0, strcmp("H", text) < 0, strncmp(text, "Help", 3), memcmp(text, "Hf", 2) < 0);
  memmove(text + 2, text, strlen(text) + 1);
  for (char *at = text; *at; at++) putchar(isalpha(*at) ? toupper(*at) : ispunct(*at) ? '!' : isspace(*at) ? '_' : '?');
  static const char *const numbers[] = {" -42x", "0x1fg", "017", "0x", "99999999999999999999", "-1e3z", "+.5", "junk"};
  for (int n = 0; n < 8; n++) {
    long whole = strtol(numbers[n], &end, 0);
    printf("%ld %s %llu %g\n", whole, end, strtoull(numbers[n], NULL, 10), n == 1 ? 0 : atof(numbers[n]));
  }
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void heap(void) {
  int *list = NULL;
  srand(7);
  for (int n = 0; n < 5000; n++) (list = realloc(list, (n + 1) * sizeof *list))[n] = rand() % 100000;
  qsort(list, 5000, sizeof *list, ascending);
  printf("%d %d %d\n", list[0], list[4999], *(int *)bsearch(&list[77], list, 5000, sizeof *list, ascending));
  free(list);
  volatile char *zeros = calloc(20, 1 << 20);
  void *volatile aligned = aligned_alloc(4096, 4096);
  printf("%d %d %d\n", zeros[100], zeros[(20 << 20) - 1], (int)((uintptr_t)aligned % 4096));
}

struct big { long a[5]; };
struct pair { double x; int n; };
__attribute__((noinline)) static struct big doubled(struct big b) {
  for (int i = 0; i < 5; i++) b.a[i] *= 2;
  return b;
}
__attribute__((noinline)) static struct pair halved(struct pair p) { return (struct pair){p.x / 2, p.n / 2}; }

static void say(const char *format, ...) {
  va_list args, again;
  va_start(args, format);
  va_copy(again, args);
  vprintf(format, again);
  int n = va_arg(args, int);
  double x = va_arg(args, double);
  struct big b = va_arg(args, struct big);
  struct pair p = va_arg(args, struct pair);
  printf(" %d %g %ld %g %d\n", n, x, b.a[4], p.x, p.n);
  va_end(again);
  va_end(args);
}

static int interpret(const char *code) {
  static void *const steps[] = {&&increment, &&twice, &&stop};
  int value = 0;
  goto *steps[*code++ - '0'];
increment:
  value++;
  goto *steps[*code++ - '0'];
twice:
  value *= 2;
  goto *steps[*code++ - '0'];
stop:
  return value;
}

static void calls(int size) {
  struct big b = {{1, 2, 3, 4, 5}}, c = doubled(b);
  say("%d %.1f", (int)b.a[4], 2.5, c, halved((struct pair){3, 9}));
  long total = 0;
  /* Together these arrays are far larger than the stack. */
  for (int round = 0; round < 2000; round++) {
    volatile int lengthy[size + round];
    lengthy[round] = round;
    total += lengthy[round];
  }
  _Alignas(64) volatile char line[64];
  volatile uintptr_t address = (uintptr_t)line;
  atomic_int counter = 5;
  int expected = 8;
  atomic_fetch_add(&counter, 3);
  atomic_compare_exchange_strong(&counter, &expected, 11);
  printf("%ld %d %d %d\n", total, (int)(address % 64), interpret("0010112"), counter);
}

static void maths(volatile double x) {
  int exponent;
  double fraction = frexp(x, &exponent);
  double whole, rest = modf(-x, &whole);
  printf("%a %a %g\n", whole, rest, modf(-x / 0, &(double){0}));
  printf("%.12g %.12g %.12g %.5g %a %a\n", exp(x), pow(x, 1.5), atan2(x, 2), sinf(x), sqrt(x), fma(x, x, -x * x));
  printf("%a %d %a %a %ld %g %g %d %d\n", fraction, exponent, ldexp(x, -1070), fmod(x, 0.3), lround(-x), rint(x + 0.8), remainder(x, 1), isnormal(x), isinf(x / 0));
}

static void farewell(void) { puts("atexit"); }
__attribute__((constructor)) static void first(void) { puts("constructor"); }
__attribute__((destructor)) static void last(void) { puts("destructor"); }

int main(int argc, char **argv) {
  atexit(farewell);
  formats();
  strings();
  heap();
  calls(10000 * argc);
  maths(2.7);
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  printf("%d %d %d\n", labs(time(NULL) - now.tv_sec) < 100, clock() >= 0, argv[argc] == NULL);
}
