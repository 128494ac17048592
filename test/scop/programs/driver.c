/* Prints a line for each run: its name, sizes and layout, a hash of all arrays, and how often optimised code ran. */
#include "driver.h"
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

int N, M, P;
double *A, *B, *C;
float *F, *G, *H;
int *I, *J;
uint8_t *U, *V;
const int *X;
long optimised_runs;

static struct { double d[7 * ROOM]; float f[7 * ROOM]; int i[7 * ROOM], x[ROOM]; uint8_t u[7 * ROOM]; } start, data;
static struct { const char *name; void (*run)(void); int once; } runs[1024];
static int run_count, table_count;
static const char *running;
static uint64_t hash;

void add_run(const char *name, void (*run)(void), int once) {
  runs[run_count].name = name, runs[run_count].run = run, runs[run_count++].once = once;
}

void keep_bytes(const void *bytes, size_t count) {
  for (size_t at = 0; at < count; at++) hash = (hash ^ ((const uint8_t *)bytes)[at]) * 1099511628211u;
}

void keep(double result) {
  if (result != result) result = -1;
  keep_bytes(&result, sizeof result);
}

double **rows_of(double *cells) {
  static double *tables[8][16];
  double **table = tables[table_count++];
  for (int row = 0; row < 16; row++) table[row] = cells + row * 7 % 16 * 16;
  return table;
}

/* What the replayed model has said of a byte of memory, or keeps in an element of a private array. */
enum { MAX_SUBSCRIPTS = 12, SLOTS = 1 << 18 };
typedef struct { long epoch, key, array, is_written, was_stored, count, subscripts[MAX_SUBSCRIPTS]; _Alignas(16) char value[16]; } Slot;
static Slot slots[SLOTS];
static long epoch;

static void fail(const char *fault) {
  fprintf(stderr, "%s(%d, %d, %d): %s\n", running, N, M, P, fault);
  abort();
}

static Slot *slot_for(long key) {
  for (unsigned long at = key * 0x9e3779b97f4a7c15u >> 46;; at = (at + 1) % SLOTS)
    if (slots[at].epoch != epoch || slots[at].key == key) return &slots[at];
}

void scop_starts(long context_holds, ...) {
  if (!context_holds) fail("the parameters are outside the context");
  epoch++;
}

void *private_element(long array, ...) {
  va_list rest;
  va_start(rest, array);
  unsigned long key = array + 1;
  for (long count = va_arg(rest, long); count > 0; count--) key = (key * 1000003 + va_arg(rest, long)) * 0x2545f4914f6cdd1du;
  va_end(rest);
  Slot *slot = slot_for(key | 1ul << 63);
  if (slot->epoch != epoch) memset(slot->value, 0x5a, sizeof slot->value);
  slot->epoch = epoch, slot->key = key | 1ul << 63;
  return slot->value;
}

void accessed(long array, ...) {
  va_list rest;
  va_start(rest, array);
  Slot now = {.epoch = epoch, .array = array};
  now.is_written = va_arg(rest, long), now.was_stored = va_arg(rest, long);
  long size = va_arg(rest, long);
  now.count = va_arg(rest, long);
  long address = (long)va_arg(rest, char *);
  for (long at = 0; at < now.count; at++) now.subscripts[at] = va_arg(rest, long);
  va_end(rest);
  if (now.was_stored && !now.is_written) fail("a store to an array that is only read");
  for (now.key = address; now.key < address + size; now.key++) {
    Slot *slot = slot_for(now.key);
    if (slot->epoch != epoch) *slot = now;
    /* The one overlap that is allowed: an element of an input is read, and then written in place. */
    else if (slot->array != array) {
      if (slot->was_stored) fail("two arrays overlap");
      *slot = now;
    } else {
      for (long at = 0; at < now.count; at++) {
        if (slot->subscripts[at] == INT64_MIN) slot->subscripts[at] = now.subscripts[at];
        if (now.subscripts[at] != INT64_MIN && now.subscripts[at] != slot->subscripts[at]) fail("one byte has two subscripts");
      }
      slot->was_stored |= now.was_stored;
    }
  }
}

static void run_one(int which, const int *sizes, int gap) {
  data = start;
  N = sizes[0], M = sizes[1], P = sizes[2];
  A = data.d + ROOM, B = A + gap, C = B + gap;
  F = data.f + ROOM, G = F + gap, H = G + gap;
  I = data.i + ROOM, J = I + gap;
  U = data.u + ROOM, V = U + gap;
  X = data.x;
  running = runs[which].name;
  hash = optimised_runs = table_count = errno = 0;
  runs[which].run();
  keep(errno);
  /* The sign and payload of a NaN are not promised. */
  for (int at = 0; at < 7 * ROOM; at++) {
    if (data.d[at] != data.d[at]) data.d[at] = -1;
    if (data.f[at] != data.f[at]) data.f[at] = -1;
  }
  for (size_t at = 0; at < sizeof data; at += 8) {
    uint64_t word;
    memcpy(&word, (char *)&data + at, 8);
    hash = (hash ^ word) * 1099511628211u, hash ^= hash >> 32;
  }
  printf("%s %d,%d,%d,%d %016llx %ld\n", running, N, M, P, gap, (unsigned long long)hash, optimised_runs);
}

int main(void) {
  static const int sizes[][3] = {{9, 11, 5}, {0, 0, 0}, {1, 1, 1}, {0, 4, 3}, {4, 0, 3}, {5, 4, 0}, {2, 12, 3}, {12, 3, 8}};
  uint32_t state = 1;
  for (int at = 0; at < 7 * ROOM; at++) {
    int number = (state = state * 1664525u + 1013904223u) >> 16;
    start.d[at] = number % 2003 / 997.0 - 0.7, start.f[at] = number % 1009 / 503.0f - 0.7f;
    start.i[at] = number % 201 - 70, start.u[at] = number >> 3, start.x[at % ROOM] = number >> 5 & 7;
  }
  for (int which = 0; which < run_count; which++) {
    for (int at = 0; at < (runs[which].once ? 1 : 8); at++) run_one(which, sizes[at], 2 * ROOM);
    for (int gap = 0; gap < 30 && !runs[which].once; gap = 4 * gap + 1) run_one(which, sizes[0], gap);
  }
}
