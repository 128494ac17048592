/* Each kernel is followed by RUN(kernel, code that calls it), which the driver runs on many sizes and layouts. */
#include <assert.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#define C_NAME extern "C"
extern "C" {
#else
#define C_NAME
#endif
#define KERNEL C_NAME __attribute__((noinline))

/* Sizes up to 12. */
extern int N, M, P;
/* Arrays of ROOM elements, with as many before them. Those of one type overlap in some runs. */
enum { ROOM = 4096 };
extern double *A, *B, *C;
extern float *F, *G, *H;
extern int *I, *J;
extern uint8_t *U, *V;
/* Numbers from 0 to 7, which nothing overlaps. */
extern const int *X;

/* Adds a result to the hash of the run. */
void keep(double result);
void keep_bytes(const void *bytes, size_t count);
/* A table of 16 pointers to rows that lie 16 elements apart, but not in order. */
double **rows_of(double *data);
void add_run(const char *name, void (*run)(void), int once);
#ifdef __cplusplus
}
#endif

#define REGISTER(name, once, ...)                                                                                      \
  static void run_##name(void) { __VA_ARGS__; }                                                                        \
  __attribute__((constructor)) static void add_##name(void) { add_run(#name, run_##name, once); }
#define RUN(name, ...) REGISTER(name, 0, __VA_ARGS__)
/* Runs only with ordinary sizes and arrays that do not overlap. */
#define RUN_ONCE(name, ...) REGISTER(name, 1, __VA_ARGS__)
