// Calls the C library on generated arguments, and prints every answer. A line that starts with ~ holds a result that
// the standard does not fix to the last bit.
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

#define COUNT(array) (sizeof array / sizeof *array)
#define PICK(array) array[below(COUNT(array))]
#define REPEAT(times) for (int round_ = 0; round_ < (times); round_++)

static uint64_t state = 1;
static uint64_t bits(void) { state ^= state << 13, state ^= state >> 7; return state ^= state << 17; }
static int below(int limit) { return bits() % limit; }

static double number(void) {
  static const double special[] = {0, 1, 2, 0.5, 1.5, 2.5, 3, 180, 360, INFINITY, NAN, 0x1p-1074, 0x1p-1022, 0x1p-149,
    0x1p-126, 0x1.fffffep127, 0x1.fffffffffffffp1023, 0.49999999999999994, 0x1p52 + 1, 710, 750, 89, 105, 1e22};
  int kind = below(5);
  uint64_t any = bits();
  double value = kind == 0 ? below(64) / 4.0 : kind == 1 ? below(1 << 30) / 1e8 : PICK(special);
  if (kind == 2) memcpy(&value, &any, 8);
  return below(2) ? -value : value;
}

static char *text(char *to, const char *const *pieces, int count, int most) {
  *to = 0;
  for (int left = below(most + 1); left > 0; left--) strcat(to, pieces[below(count)]);
  return to;
}

static void result(char mark, const char *name, double a, double b, double value) {
  int error = errno;
  printf("%c%s(%a, %a) errno %d = %.17g\n", mark, name, a, b, error, isnan(value) ? NAN : value);
}

#define CALL(mark, name, ...) (errno = 0, result(mark, #name, a, b, name(__VA_ARGS__)))
#define BOTH(mark, name, ...) REPEAT(80) { \
  double a = number(), b = number(), c = number(); int n = below(2) ? below(4400) - 2200 : below(9); \
  CALL(mark, name, __VA_ARGS__), a = (float)a, b = (float)b, CALL(mark, name##f, __VA_ARGS__); }
#define ROUGH(name) BOTH('~', name, a)
#define EXACT(name) BOTH('=', name, a)

static void mathematics(void) {
  ROUGH(acos) ROUGH(acosh) ROUGH(asin) ROUGH(asinh) ROUGH(atan) ROUGH(atanh) ROUGH(cbrt) ROUGH(cos) ROUGH(cosh)
  ROUGH(exp) ROUGH(exp2) ROUGH(exp10) ROUGH(expm1) ROUGH(log) ROUGH(log10) ROUGH(log1p) ROUGH(log2) ROUGH(sin)
  ROUGH(sinh) ROUGH(tan) ROUGH(tanh) BOTH('~', atan2, a, b) BOTH('~', hypot, a, b) BOTH('~', pow, a, b)
  EXACT(ceil) EXACT(floor) EXACT(trunc) EXACT(round) EXACT(rint) EXACT(nearbyint) EXACT(sqrt) EXACT(fabs)
  EXACT(lround) EXACT(llround) EXACT(lrint) EXACT(llrint) BOTH('=', fmod, a, b) BOTH('=', fdim, a, b)
  REPEAT(5) BOTH('=', remainder, a, b)
  BOTH('=', fma, a, b, c) BOTH('=', ldexp, a, n) BOTH('=', scalbn, a, n)
  // These leave open which zero wins, and the sign of a NaN cannot be seen from JavaScript.
  BOTH('=', fmin, a + 0.125, b + 0.125) BOTH('=', fmax, a + 0.125, b + 0.125) BOTH('=', copysign, a, isnan(b) ? 1 : b)
  REPEAT(100) {
    double a = number(), whole; float part; int power;
    if (isnan(a)) continue;
    printf("%a ", frexp(a, &power)), printf("%d ", power), printf("%a ", frexpf(a, &power)), printf("%d ", power);
    printf("%a ", modf(a, &whole)), printf("%a ", modff(a, &part)), printf("%a %a\n", whole, part);
  }
}

static void conversions(void) {
  static const char *const pieces[] = {" ", "\t", "-", "+", "0", "0", "0x", "0X", "1", "7", "9", "12345678", "f", "z", ".", ".", "e",
    "e-", "E+3", "e308", "e-320", "e-45", "p", "p-1074", "p-149", "P4", "inf", "INFINITY", "nan", "nan(", "(1_a)", ")",
    "9223372036854775807", "9223372036854775808", "18446744073709551616", "7.038531e-26", "1.00000005960464477539062500001",
    "00000000000000000000000000000000000000000000000000000000000000000000000000"};
  static const int bases[] = {0, 0, 10, 10, 16, 8, 2, 36, 1, 37};
  char line[999], *end;
#define READ(format, call) (errno = 0, end = line, printf(format, call), printf(" %d %d, ", errno, (int)(end - line)))
  REPEAT(2500) {
    int base = PICK(bases);
    printf("'%s' %d: ", text(line, pieces, COUNT(pieces), 5), base);
    READ("%ld", strtol(line, &end, base)), READ("%lld", strtoll(line, &end, base));
    READ("%lu", strtoul(line, &end, base)), READ("%llu", strtoull(line, &end, base));
    READ("%a", strtod(line, &end)), READ("%a", strtof(line, &end));
    printf("%d %ld %lld %a\n", atoi(line), atol(line), atoll(line), atof(line));
  }
}

static void formats(void) {
  static const char *const flags[] = {"-", "+", " ", "#", "0"}, *const widths[] = {"", "", "1", "9", "30"};
  static const char *const precisions[] = {"", "", ".", ".0", ".1", ".4", ".17", ".40"};
  static const char *const lengths[] = {"", "h", "hh", "l", "ll", "j", "z", "t"}, *const strings[] = {"", "a", "some words", 0};
  char format[99], some[9], out[999];
  REPEAT(3000) {
    char letter = "diuoxXbeEfFgGaAcs%"[below(18)];
    int isInteger = strchr("diuoxXb", letter) != 0, size = below(4) ? sizeof out : below(6), length;
    text(some, flags, letter == 'c' || letter == 's' ? 1 : COUNT(flags), 3);
    const char *width = PICK(widths), *precision = PICK(precisions), *modifier = PICK(lengths);
    sprintf(format, "<%%%s%s%s%s%c>", some, width, precision, isInteger ? modifier : "", letter);
    *out = 0;
    int shift = below(64);
    if (isInteger) length = snprintf(out, size, format, (int64_t)bits() >> shift);
    else if (letter == 'c') length = snprintf(out, size, format, 33 + below(90));
    else if (letter == 's') length = snprintf(out, size, format, PICK(strings));
    else length = snprintf(out, size, format, number());
    printf("%s %s %d\n", format, out, length);
  }
  int count; signed char small;
  printf("%*d|%-*.*f|%n%ls %lc %.2ls%hhn %p %y\n", -4, 1, 9, -1, 2.5, &count, L"wide", (wint_t)'w', L"cut", &small, (void *)0);
  printf("%2$s %1$*3$d %4$g %5$d %6$d\n", 1, "two", 3, 4.5, count, small);
  printf("%d\n", snprintf(out, sizeof out, "%ls", L"\u00e9"));
}

static int sign(int value) { return (value > 0) - (value < 0); }
static int byFirstByte(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

static void strings(void) {
  static const char *const pieces[] = {"a", "a", "ab", "b", "A", ",", "\351"};
  static const size_t limits[] = {0, 1, 2, 5, 30, SIZE_MAX};
#define AT(call) ({ char *at = call; at ? (int)(at - a) : -1; })
  REPEAT(800) {
    char a[99] = {0}, b[99] = {0}, c[199] = {0};
    text(a, pieces, COUNT(pieces), 12), text(b, pieces, COUNT(pieces), 3);
    size_t limit = PICK(limits), size = below(30);
    int byte = below(8) ? (unsigned char)*PICK(pieces) + 256 * below(2) : 0;
    printf("%zu %zu %d %d %d %d %d ", strlen(a), strnlen(a, limit), sign(strcmp(a, b)), sign(strncmp(a, b, limit)),
      sign(strcasecmp(a, b)), sign(strncasecmp(a, b, limit)), sign(memcmp(a, b, size)));
    printf("%d %d %d %d %d %d %zu %zu ", AT(strchr(a, byte)), AT(strrchr(a, byte)), AT(memchr(a, byte, size)),
      AT(memchr(a, 0, limit)), AT(strstr(a, b)), AT(strpbrk(a, b)), strspn(a, b), strcspn(a, b));
    printf("%s ", strncat(strncpy(c, a, size), b, limit)), printf("%s ", strcat(strcpy(c, b), a));
    printf("%d ", (int)(stpcpy(c, a) - c)), memmove(c + 1, c, size), memset(c, byte, size / 4), memcpy(c + 2, b, 2);
    char *copy = strdup(c), *part = strndup(a, limit);
    printf("%s %s", copy, part), free(copy), free(part);
    strcpy(c, a), qsort(c, strlen(c) / 2, 2, byFirstByte);
    printf(" %s %d", c, bsearch(b, c, strlen(c) / 2, 2, byFirstByte) != 0);
    for (char *token = strtok(a, b); token; token = strtok(0, b)) printf(" [%s]", token);
    puts("");
  }
  int (*const tests[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper, isxdigit};
  for (int code = EOF; code < 256; code++) {
    for (int at = 0; at < COUNT(tests); at++) putchar('0' + !!tests[at](code));
    printf(" %d%d%d %d %d\n", !!isalpha(code), !!isspace(code), !!ispunct(code), toupper(code), tolower(code));
  }
}

static void others(void) {
  void *block;
#define FAILS(call) (errno = 0, block = call, printf("%s %d %d\n", #call, block == 0, errno))
  FAILS(malloc(SIZE_MAX)), FAILS(malloc(0)), FAILS(calloc(SIZE_MAX / 2, 4)), FAILS(calloc(0, SIZE_MAX));
  FAILS(realloc(malloc(8), SIZE_MAX / 2)), FAILS(realloc(malloc(8), 0)), FAILS(realloc(0, 0)), FAILS(aligned_alloc(64, SIZE_MAX / 2));
  for (int align = 0; align < 70; align += 4) printf("%d ", posix_memalign(&block, align, 9));
  REPEAT(20) srand(bits()), printf("%d %d %ld\n", abs((int)bits() >> 1), rand(), labs((long)bits() >> 1));
  char line[9];
  while (fgets(line, below(9), stdin) || (line[0] = getchar()) != EOF && !(line[1] = 0)) {
    fputs(line, stdout), putchar('|');
    fwrite(line, 2, fread(line, 2, below(3), stdin), stdout);
  }
}

int main(void) { mathematics(), conversions(), formats(), strings(), others(); }
