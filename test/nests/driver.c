/*
 * Runs kernels from two libraries, as written and optimised, and compares all that they do. Usage: driver BEFORE AFTER.
 * It reads one run from each line of its input and answers with a verdict and the number of optimised nests that ran.
 *
 * The first library is built with ThreadSanitizer's hooks, defined here, so we learn which bytes the kernel touches.
 * The second gets just those bytes, up against a guard page, and read-only unless the first wrote to them.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { ARRAYS = 10, SLOTS = 3 * ARRAYS, SLOT_BYTES = 1 << 26, ROOM = 1 << 23, CANARY = 256, MOST_TOUCHES = 4000000 };
enum { ROWS_IN_PLANE = 29 };
enum { I8, I16, I32, I64, F32, F64, TABLE };
enum { ORDINARY, SPECIAL, TIES };
static const int size_of[] = {1, 2, 4, 8, 4, 8, sizeof(char *)};

/* Memory that one or more arrays lie in. A table holds pointers into the slot `rows`. */
typedef struct {
  int type, rows, is_written;
  long row_start, row_stride;
  /* The bytes that were touched, from the origin. */
  long low, high;
  char *origin[2], *room;
} Slot;

static Slot slots[SLOTS];
static char *arena, *heap;
static long seed, flavour, touches, page, heap_blocks, heap_calls, heap_fails, promises_errno;
/* Bytes after each array that may be read. */
static long spare;
static uint64_t kept;
static sigjmp_buf escape;
long optimised_runs;

static uint64_t mix(uint64_t x) {
  x = (x ^ x >> 31) * 0x9e3779b97f4a7c15u;
  return (x ^ x >> 29) * 0xbf58476d1ce4e5b9u;
}

static double real_from(uint32_t bits) {
  static const double specials[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 1e-40, 1e30, -1e30};
  if (flavour == TIES) return (int)(bits % 4) - 1;
  return flavour == SPECIAL && bits % 64 == 0 ? specials[bits >> 8 & 7] : (int32_t)bits / 2147483647.0;
}

static int64_t integer_from(uint64_t bits, int size) {
  if (flavour != SPECIAL) return flavour == TIES ? (int)(bits >> 32 & 3) - 1 : (int8_t)(bits >> 32);
  return bits >> 61 ? bits >> 7 ^ bits << 40 : (1ull << (8 * size - 1) & -(bits >> 40 & 1)) - (bits >> 41 & 1);
}

/* Gives bytes their first values, which depend only on where they are. */
static void fill(const Slot *slot, int side, long low, long high) {
  int size = size_of[slot->type];
  char *origin = slot->origin[side];
  for (long at = low; at < high; at += size) {
    uint64_t bits = mix(at + ((slot - slots) << 28) + (seed << 36));
    if (slot->type == F32) *(float *)(origin + at) = real_from(bits >> 32);
    else if (slot->type == F64) *(double *)(origin + at) = real_from(bits >> 32);
    else if (slot->type == TABLE)
      *(char **)(origin + at) = slots[slot->rows].origin[side] + slot->row_start + at / size * slot->row_stride;
    else if (size == 1) origin[at] = integer_from(bits, size);
    else if (size == 2) *(int16_t *)(origin + at) = integer_from(bits, size);
    else if (size == 4) *(int32_t *)(origin + at) = integer_from(bits, size);
    else *(int64_t *)(origin + at) = integer_from(bits, size);
  }
}

static void touch(const char *address, long size, int writes) {
  if (++touches > MOST_TOUCHES) siglongjmp(escape, SIGVTALRM);
  if ((uintptr_t)(address - arena) >= (uintptr_t)SLOTS * SLOT_BYTES || size == 0) return;
  Slot *slot = &slots[(address - arena) / SLOT_BYTES];
  long low = address - slot->origin[0], high = low + size;
  slot->is_written |= writes;
  if (slot->low == slot->high) slot->low = slot->high = low;
  if (slot->high - low > ROOM - CANARY || high - slot->low > ROOM - CANARY) siglongjmp(escape, SIGSEGV);
  if (low < slot->low) fill(slot, 0, low, slot->low), slot->low = low;
  if (high > slot->high) fill(slot, 0, slot->high, high), slot->high = high;
}

#define HOOKS(size)                                                                                                    \
  void __tsan_read##size(char *address) { touch(address, size, 0); }                                                   \
  void __tsan_write##size(char *address) { touch(address, size, 1); }
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8)
void __tsan_init(void) {}
void __tsan_func_entry(void *caller) {}
void __tsan_func_exit(void) {}
void *__tsan_memset(char *to, int byte, size_t size) { return touch(to, size, 1), memset(to, byte, size); }
void *__tsan_memcpy(char *to, char *from, size_t size) {
  return touch(from, size, 0), touch(to, size, 1), memmove(to, from, size);
}

/* Kernels hand these the values that they use after their loops. */
void keep_integer(long value) { kept = mix(kept + value + 1); }
void keep_real(double value) {
  long bits = -1;
  if (value == value) memcpy(&bits, &value, sizeof bits);
  keep_integer(bits);
}

/* Scratch memory is full of rubbish, as badly aligned as malloc's may be, and ends at a guard page. */
void *__wrap_malloc(size_t size) {
  size = (size + 15) & -16;
  heap_calls++;
  if (heap_fails || size > ROOM) return errno = ENOMEM, NULL;
  heap_blocks++;
  return memset(heap + ROOM - size, 0x7b, size);
}
void __wrap_free(void *block) { heap_blocks -= block != NULL; }

static char *reserve(size_t size, int protection) {
  char *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) perror("mmap"), exit(1);
  return start;
}

static char *guarded_room(void) {
  char *room = reserve(3 * ROOM, PROT_NONE) + ROOM;
  mprotect(room, ROOM, PROT_READ | PROT_WRITE);
  return room;
}

static void protect(const Slot *slot, int protection) {
  uintptr_t start = (uintptr_t)(slot->origin[1] + slot->low) & -page;
  if (!slot->is_written && slot->low < slot->high)
    mprotect((void *)start, (uintptr_t)(slot->origin[1] + slot->high) - start, protection);
}

static int is_same(int type, const char *a, const char *b) {
  if (type == F32 && isnan(*(float *)a) && isnan(*(float *)b)) return 1;
  if (type == F64 && isnan(*(double *)a) && isnan(*(double *)b)) return 1;
  return memcmp(a, b, size_of[type]) == 0;
}

static const char *difference(const Slot *slot, const char *canary) {
  static char message[80];
  for (int at = 0; at < CANARY; at++)
    if (canary[at] != 0x5c) return "wrote outside an array";
  if (!slot->is_written || !memcmp(slot->origin[0] + slot->low, slot->origin[1] + slot->low, slot->high - slot->low))
    return NULL;
  for (long at = slot->low; at < slot->high; at += size_of[slot->type])
    if (!is_same(slot->type, slot->origin[0] + at, slot->origin[1] + at))
      return sprintf(message, "differs in array %td at %ld", slot - slots, at / size_of[slot->type]), message;
  return NULL;
}

typedef void Kernel(long, long, long, long, char *, char *, char *, char *, char *, char *, char *, char *, char *, char *);
static long sizes[4], array_slots[ARRAYS], array_starts[ARRAYS];

/* Returns the signal that stopped it, if one did. */
static int call(Kernel *kernel, int side) {
  char *a[ARRAYS];
  for (int at = 0; at < ARRAYS; at++) a[at] = slots[array_slots[at]].origin[side] + array_starts[at];
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = 5}, NULL);
  int signal = sigsetjmp(escape, 0);
  if (signal != 0) return signal;
  kept = touches = optimised_runs = heap_blocks = heap_calls = errno = 0;
  kernel(sizes[0], sizes[1], sizes[2], sizes[3], a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9]);
  if (promises_errno) keep_integer(errno);
  return 0;
}

static const char *compare(Kernel *before, Kernel *after) {
  if (call(before, 0) != 0) return "undefined";
  uint64_t expected = kept;
  char *canaries[SLOTS];
  for (Slot *slot = slots; slot < slots + SLOTS; slot++) {
    int ends_at_guard = mix(seed + (slot - slots)) >> 63;
    slot->origin[1] = ends_at_guard ? slot->room + ROOM - spare - slot->high : slot->room - slot->low;
    canaries[slot - slots] = slot->origin[1] + (ends_at_guard ? slot->low - CANARY : slot->high);
    memset(canaries[slot - slots], 0x5c, CANARY);
  }
  for (Slot *slot = slots; slot < slots + SLOTS; slot++) fill(slot, 1, slot->low, slot->high), protect(slot, PROT_READ);
  int signal = call(after, 1);
  const char *fault = signal ? strsignal(signal) : heap_blocks ? "leaked scratch memory" : NULL;
  for (Slot *slot = slots; slot < slots + SLOTS; slot++) {
    protect(slot, PROT_READ | PROT_WRITE);
    if (!fault) fault = difference(slot, canaries[slot - slots]);
  }
  return fault ? fault : kept == expected ? "same" : "differs in errno or a value used afterwards";
}

static long next(void) {
  long value;
  if (scanf("%ld", &value) != 1) exit(2);
  return value;
}

/* An array is: its type, its slot, its first element there, and how many tables lead to its rows, and their stride. */
static void read_run(void) {
  for (int at = 0; at < 4; at++) sizes[at] = next();
  seed = next(), flavour = next(), heap_fails = next();
  for (Slot *slot = slots; slot < slots + SLOTS; slot++) slot->low = slot->high = slot->is_written = 0;
  for (long at = 0, count = next(); at < count; at++) {
    long type = next(), slot = next(), start = next() * size_of[type], tables = next(), stride = next();
    slots[slot].type = type;
    Slot *table = &slots[ARRAYS + at];
    table->type = TABLE, table->rows = slot, table->row_start = start, table->row_stride = stride * size_of[type];
    Slot *planes = &slots[2 * ARRAYS + at];
    planes->type = TABLE, planes->rows = ARRAYS + at, planes->row_stride = ROWS_IN_PLANE * sizeof(char *);
    array_slots[at] = tables ? tables * ARRAYS + at : slot, array_starts[at] = tables ? 0 : start;
  }
}

static void stop(int signal) { siglongjmp(escape, signal); }

int main(int count, char **args) {
  void *libraries[2];
  for (int side = 0; side < 2; side++)
    if (!(libraries[side] = dlopen(args[1 + side], RTLD_NOW))) return fprintf(stderr, "%s\n", dlerror()), 1;
  promises_errno = dlsym(libraries[0], "promises_errno") != NULL;
  spare = getenv("SPARE_BYTES") ? atol(getenv("SPARE_BYTES")) : 0;
  page = sysconf(_SC_PAGESIZE);
  arena = reserve((size_t)SLOTS * SLOT_BYTES, PROT_READ | PROT_WRITE), heap = guarded_room();
  for (long at = 0; at < SLOTS; at++)
    slots[at].origin[0] = arena + at * SLOT_BYTES + SLOT_BYTES / 2, slots[at].room = guarded_room();
  static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};
  sigaltstack(&(stack_t){.ss_sp = guarded_room(), .ss_size = ROOM}, NULL);
  for (int at = 0; at < 6; at++)
    sigaction(signals[at], &(struct sigaction){.sa_handler = stop, .sa_flags = SA_NODEFER | SA_ONSTACK}, NULL);
  for (char name[64]; scanf("%63s", name) == 1;) {
    read_run();
    const char *verdict = compare(dlsym(libraries[0], name), dlsym(libraries[1], name));
    printf("%s;%ld;%ld\n", verdict, optimised_runs, heap_calls);
  }
}
