/*
 * Runs kernels from two libraries, as written and optimised, and compares all that they do. Usage: driver BEFORE AFTER.
 * It reads one run from each line of its input and answers with a verdict, the number of optimised nests that ran, the
 * claims of scratch, and how far from its start an array was touched.
 *
 * The first library is built with ThreadSanitizer's hooks, defined here, so we learn which bytes the kernel touches.
 * The second gets just those bytes, up against a guard page, and read-only unless the first wrote to them.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>
#ifdef __x86_64__
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <xmmintrin.h>
#endif

enum { ARRAYS = 10, SLOTS = 3 * ARRAYS, ROOM = 1 << 23, CANARY = 256, MOST_TOUCHES = 40000000 };
enum { ROWS_IN_PLANE = 29, GS_BASE = 1 << 20, MOST_SCRATCH = 16 << 20, ORIGINAL_STACK = 1 << 16 };
/* Three calls, each on its own copy of the arrays. The last is of the optimised kernel again, from a signal handler. */
enum { BEFORE, AFTER, HANDLER, SIDES };
enum { TO_NEAREST, UPWARD, DOWNWARD, TOWARD_ZERO, FLUSH_TO_ZERO };
enum { I8, I16, I32, I64, F32, F64, TABLE };
enum { ORDINARY, SPECIAL, TIES };
/* So far apart that a wild subscript does not reach another array, nor does one that wraps around at 2^32. */
static const long SLOT_BYTES = 129l << 27;
static const int size_of[] = {1, 2, 4, 8, 4, 8, sizeof(char *)};

/* Memory that one or more arrays lie in. A table holds pointers into the slot `rows`. */
typedef struct {
  int type, rows, is_written;
  long row_start, row_stride;
  /* The bytes that were touched, from the origin. */
  long low, high;
  char *origin[SIDES], *room;
} Slot;

static Slot slots[SLOTS];
static char *arena, *heap, *stack;
static long seed, flavour, touches, page, heap_blocks, heap_calls, heap_fails, promises_errno;
static long mode, traps, is_interrupted, is_confined;
/* Bytes after each array that may be read, and bytes of stack beyond the original's that a confined run may use. */
static long spare, extra_stack;
/* The original's frame once clang has optimised it, if that is known. Spills can make it larger than at -O0. */
static long own_frame;
static uint64_t kept;
static sigjmp_buf escape;
long optimised_runs;

static uint64_t mix(uint64_t x) {
  x = (x ^ x >> 31) * 0x9e3779b97f4a7c15u;
  return (x ^ x >> 29) * 0xbf58476d1ce4e5b9u;
}

/* These run in the midst of the original, so they are exact: no rounding mode changes them, and they raise no flag. */
#define REAL_FROM(type, digits, tiny, huge)                                                                            \
  static type type##_from(uint64_t bits) {                                                                             \
    static const type specials[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, tiny, huge, -huge};                           \
    if (flavour == TIES) return (int)(bits >> 32 & 3) - 1;                                                             \
    if (flavour == SPECIAL && (bits >> 32) % 64 == 0) return specials[bits >> 40 & 7];                                 \
    return (type)((int64_t)bits >> (63 - digits)) * (type)(1.0 / (1ll << digits));                                     \
  }
REAL_FROM(float, 24, 1e-40f, 1e30f)
REAL_FROM(double, 53, 1e-310, 1e200)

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
    if (slot->type == F32) *(float *)(origin + at) = float_from(bits);
    else if (slot->type == F64) *(double *)(origin + at) = double_from(bits);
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
  long low = address - slot->origin[BEFORE], high = low + size;
  slot->is_written |= writes;
  if (slot->low == slot->high) slot->low = slot->high = low;
  if (slot->high - low > ROOM - CANARY || high - slot->low > ROOM - CANARY) siglongjmp(escape, SIGSEGV);
  if (low < slot->low) fill(slot, BEFORE, low, slot->low), slot->low = low;
  if (high > slot->high) fill(slot, BEFORE, slot->high, high), slot->high = high;
}

#define HOOKS(size)                                                                                                    \
  void __tsan_read##size(char *address) { touch(address, size, 0); }                                                   \
  void __tsan_write##size(char *address) { touch(address, size, 1); }
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8)
void __tsan_unaligned_read16(char *address) { touch(address, 16, 0); }
void __tsan_unaligned_write16(char *address) { touch(address, 16, 1); }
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
  if (heap_fails || heap_blocks || size > ROOM) return NULL;
  heap_blocks++;
  return memset(heap + ROOM - size, 0x7b, size);
}
void __wrap_free(void *block) { heap_blocks -= block != NULL; }

/* Native code's scratch comes from there too, unless the run is to try the pool itself. */
void *watched_claim(void *claim(long, void *), long bytes, void *owner) {
  return is_confined || is_interrupted ? claim(bytes, owner) : __wrap_malloc(bytes);
}
void watched_release(void release(void *), void *block) {
  is_confined || is_interrupted ? release(block) : __wrap_free(block);
}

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
  uintptr_t start = (uintptr_t)(slot->origin[AFTER] + slot->low) & -page;
  if (slot->low < slot->high) mprotect((void *)start, (uintptr_t)(slot->origin[AFTER] + slot->high) - start, protection);
}

static int protection_of(const Slot *slot) { return slot->is_written ? PROT_READ | PROT_WRITE : PROT_READ; }

static int is_same(int type, const char *a, const char *b) {
  if (type == F32 && isnan(*(float *)a) && isnan(*(float *)b)) return 1;
  if (type == F64 && isnan(*(double *)a) && isnan(*(double *)b)) return 1;
  return memcmp(a, b, size_of[type]) == 0;
}

static const char *difference(const Slot *slot, int side) {
  static char message[80];
  const char *expected = slot->origin[BEFORE], *actual = slot->origin[side];
  if (!slot->is_written || !memcmp(expected + slot->low, actual + slot->low, slot->high - slot->low)) return NULL;
  for (long at = slot->low; at < slot->high; at += size_of[slot->type])
    if (!is_same(slot->type, expected + at, actual + at))
      return sprintf(message, "differs in array %td at %ld", slot - slots, at / size_of[slot->type]), message;
  return NULL;
}

typedef void Kernel(long, long, long, long, char *, char *, char *, char *, char *, char *, char *, char *, char *, char *);
static Kernel *kernels[SIDES];
static long sizes[4], array_slots[ARRAYS], array_starts[ARRAYS];
static struct {
  uint64_t kept;
  int error, raised;
} outcomes[SIDES];

/*
 * The optimised code gets the trap of each exception that the original did not raise. C's `<` raises "invalid" on a
 * NaN, and clang's does only in some instructions, so that trap stays off where the data has NaNs.
 */
static void set_mode(int side) {
  static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  fesetenv(FE_DFL_ENV), fesetround(roundings[mode]);
#ifdef __x86_64__
  if (mode == FLUSH_TO_ZERO) _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
  int wanted = FE_DIVBYZERO | FE_OVERFLOW | (flavour == SPECIAL ? 0 : FE_INVALID);
  if (traps && side != BEFORE) feenableexcept(wanted & ~outcomes[BEFORE].raised);
}

static void enter(int side) {
  char *a[ARRAYS];
  for (int at = 0; at < ARRAYS; at++) a[at] = slots[array_slots[at]].origin[side] + array_starts[at];
  set_mode(side);
  kept = 0, errno = EINTR;
  kernels[side](sizes[0], sizes[1], sizes[2], sizes[3], a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9]);
  outcomes[side].error = promises_errno ? errno : 0, outcomes[side].raised = fetestexcept(FE_ALL_EXCEPT);
  keep_integer(fegetround()), outcomes[side].kept = kept;
}

/* Returns the signal that stopped it, if one did. The stack ends at a guard page. */
static int call(int side, long stack_bytes) {
  static ucontext_t caller, callee;
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = side == BEFORE ? 1 : 5}, NULL);
  int signal = sigsetjmp(escape, 0);
  if (signal == 0) {
    touches = optimised_runs = heap_blocks = heap_calls = 0;
    getcontext(&callee);
    callee.uc_link = &caller, callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_bytes};
    makecontext(&callee, (void (*)(void))enter, 1, side);
    swapcontext(&caller, &callee);
  }
  fesetenv(FE_DFL_ENV);
  return signal;
}

/* A page of this slot is closed, so that a signal arrives in the midst of the kernel, and at the same place each time. */
static const Slot *tripwire;
static char *tripwire_page, *fault_address;
static int was_interrupted;

static void set_tripwire(void) {
  for (long at = 0; at < ARRAYS && !tripwire; at++) {
    const Slot *slot = &slots[(seed + at) % ARRAYS];
    if (slot->low < slot->high && (slot->is_written || seed % 4 == 0)) tripwire = slot;
  }
  if (!tripwire) return;
  for (Slot *slot = slots; slot < slots + SLOTS; slot++) fill(slot, HANDLER, slot->low, slot->high);
  tripwire_page = (char *)((uintptr_t)(tripwire->origin[AFTER] + (tripwire->low + tripwire->high) / 2) & -page);
  mprotect(tripwire_page, page, PROT_NONE);
}

static void handle(int signal, siginfo_t *info, void *context) {
  fault_address = info->si_addr;
  if (signal != SIGSEGV || !tripwire || (uintptr_t)(fault_address - tripwire_page) >= page) siglongjmp(escape, signal);
  uint64_t was_kept = kept, runs = optimised_runs, error = errno;
  mprotect(tripwire_page, page, protection_of(tripwire));
  tripwire = NULL, was_interrupted = 1;
  enter(HANDLER);
  kept = was_kept, optimised_runs = runs, errno = error;
}

static long pages_touched(void) {
  struct rusage usage;
  return getrusage(RUSAGE_SELF, &usage), usage.ru_minflt;
}

/* Calls the optimised kernel. A confined one gets a small stack, and can map no more memory. */
static const char *call_after(long original_stack) {
  struct rlimit usual;
  getrlimit(RLIMIT_AS, &usual);
  if (is_confined) setrlimit(RLIMIT_AS, &(struct rlimit){0, usual.rlim_max});
  long pages = pages_touched();
  int signal = call(AFTER, is_confined && extra_stack ? original_stack + extra_stack : ROOM);
  setrlimit(RLIMIT_AS, &usual);
  if (signal == SIGSEGV && (uintptr_t)(stack - fault_address) <= ROOM) return "overflowed a small stack";
  if (signal) return strsignal(signal);
  if ((pages_touched() - pages) * page > MOST_SCRATCH * (1 + was_interrupted)) return "used too much memory";
  return heap_blocks ? "leaked scratch memory" : NULL;
}

static const char *fault_of(int side) {
  const char *fault = NULL;
  for (Slot *slot = slots; slot < slots + SLOTS && !fault; slot++) fault = difference(slot, side);
  if (fault) return fault;
  if (outcomes[side].kept != outcomes[BEFORE].kept) return "differs in a value used afterwards";
  return outcomes[side].error != outcomes[BEFORE].error ? "differs in errno" : NULL;
}

static const char *compare(void) {
  memset(stack, 0x5c, ORIGINAL_STACK);
  if (call(BEFORE, ORIGINAL_STACK) != 0) return "undefined";
  long unused_stack = 0;
  while (*(uint64_t *)(stack + unused_stack) == 0x5c5c5c5c5c5c5c5c) unused_stack += 8;
  char *canaries[SLOTS];
  for (Slot *slot = slots; slot < slots + SLOTS; slot++) {
    int ends_at_guard = mix(seed + (slot - slots)) >> 63;
    slot->origin[AFTER] = ends_at_guard ? slot->room + ROOM - spare - slot->high : slot->room - slot->low;
    canaries[slot - slots] = slot->origin[AFTER] + (ends_at_guard ? slot->low - CANARY : slot->high);
    memset(canaries[slot - slots], 0x5c, CANARY);
  }
  for (Slot *slot = slots; slot < slots + SLOTS; slot++) {
    fill(slot, AFTER, slot->low, slot->high);
    if (!slot->is_written) protect(slot, PROT_READ);
  }
  was_interrupted = 0;
  if (is_interrupted) set_tripwire();
  const char *fault = call_after(fmax(ORIGINAL_STACK - unused_stack, own_frame));
  for (Slot *slot = slots; slot < slots + SLOTS; slot++) {
    if (!slot->is_written || slot == tripwire) protect(slot, PROT_READ | PROT_WRITE);
    for (int at = 0; at < CANARY && !fault; at++)
      if (canaries[slot - slots][at] != 0x5c) fault = "wrote outside an array";
  }
  tripwire = NULL;
  if (!fault) fault = fault_of(AFTER);
  if (!fault && was_interrupted && fault_of(HANDLER)) fault = "differs in a signal handler";
  return fault ? fault : is_confined && heap_calls ? "called malloc" : "same";
}

static long reach(void) {
  long farthest = 0;
  for (Slot *slot = slots; slot < slots + ARRAYS; slot++) farthest = fmax(farthest, fmax(-slot->low, slot->high));
  return farthest;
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
  mode = next(), traps = next(), is_interrupted = next(), is_confined = next();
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

static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : 0; }

int main(int count, char **args) {
  void *libraries[2];
  for (int side = 0; side < 2; side++)
    if (!(libraries[side] = dlopen(args[1 + side], RTLD_NOW))) return fprintf(stderr, "%s\n", dlerror()), 1;
  promises_errno = dlsym(libraries[0], "promises_errno") != NULL;
  spare = setting("SPARE_BYTES"), extra_stack = setting("EXTRA_STACK"), own_frame = setting("OWN_FRAME");
  page = sysconf(_SC_PAGESIZE);
#ifdef __x86_64__
  syscall(SYS_arch_prctl, ARCH_SET_GS, GS_BASE);
#endif
  arena = reserve(SLOTS * SLOT_BYTES, PROT_NONE), heap = guarded_room(), stack = guarded_room();
  for (long at = 0; at < SLOTS; at++) {
    char *middle = arena + at * SLOT_BYTES + SLOT_BYTES / 2;
    mprotect(middle - 2 * ROOM, 4 * ROOM, PROT_READ | PROT_WRITE);
    slots[at].origin[BEFORE] = middle, slots[at].room = guarded_room();
    slots[at].origin[HANDLER] = reserve(4 * ROOM, PROT_READ | PROT_WRITE) + 2 * ROOM;
  }
  static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};
  struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
  sigaltstack(&(stack_t){.ss_sp = guarded_room(), .ss_size = ROOM}, NULL);
  for (int at = 0; at < 6; at++) sigaction(signals[at], &action, NULL);
  for (char name[64]; scanf("%63s", name) == 1;) {
    read_run();
    for (int side = 0; side < SIDES; side++) kernels[side] = dlsym(libraries[side != BEFORE], name);
    const char *verdict = compare();
    printf("%s;%ld;%ld;%ld\n", verdict, optimised_runs, heap_calls, reach());
  }
}
