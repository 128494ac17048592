/*
 * Each kernel is called with an assumption just kept, where the optimised code must run, and just broken, where the
 * original loops must. The name of a run says which.
 */
#include "driver.h"
#include <setjmp.h>
#include <sys/mman.h>

#define KEEPS(name, ...) RUN_ONCE(keeps_##name, __VA_ARGS__)
#define BREAKS(name, ...) RUN_ONCE(breaks_##name, __VA_ARGS__)

/* The last `bytes` before a page that cannot be touched. */
static void *before_guard(size_t bytes) {
  enum { PAGES = 1 << 16 };
  char *pages = mmap(NULL, 2 * PAGES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGES, PAGES, PROT_NONE);
  return pages + PAGES - bytes;
}

KERNEL void transpose(int n, int m, double *out, const double *in) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) out[j * n + i] = in[i * m + j];
}
KEEPS(no_overlap_with_input_just_after, transpose(5, 7, A, A + 35))
KEEPS(no_overlap_with_input_just_before, transpose(5, 7, A, A - 35))
BREAKS(no_overlap_by_the_last_element, transpose(5, 7, A, A + 34))
BREAKS(no_overlap_by_the_first_element, transpose(5, 7, A, A - 34))
BREAKS(no_overlap_in_place, transpose(5, 5, A, A))

KERNEL void lower(int n, double *a, const double *x) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < i; j++) a[i * n + j] += x[j];
}
KEEPS(no_overlap_just_after_a_triangle, lower(6, A, A + 35))
KEEPS(no_overlap_just_before_a_triangle, lower(6, A, A + 1))
BREAKS(no_overlap_with_a_triangle, lower(6, A, A + 34))

KERNEL void scale(int n, int m, float *out, const float *in) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) out[i * m + j] = 2 * in[i * m + j];
}
KEEPS(the_very_same_base, scale(5, 7, F, F))
BREAKS(the_very_same_base, scale(5, 7, F + 1, F))

KERNEL void pitched(int n, int m, int pitch, int *a) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) a[i * pitch + j] = 3 * a[i * pitch + j] + i;
}
KEEPS(subscripts_within_rows, pitched(5, 7, 7, I))
BREAKS(subscripts_within_rows, pitched(5, 8, 7, I))
BREAKS(subscripts_within_rows_of_no_length, pitched(5, 1, 0, I))
BREAKS(strides_not_negative, pitched(5, 7, -7, I))

KERNEL void fixed_rows(int n, int m, int (*a)[6]) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) *(&a[0][0] + i * 24 + j) += i * j;
}
KEEPS(subscripts_within_constant_rows, fixed_rows(5, 24, (void *)I))
BREAKS(subscripts_within_constant_rows, fixed_rows(5, 25, (void *)I))

KERNEL void shifted(unsigned n, unsigned start, int *a) {
  for (unsigned i = 0; i < n; i++)
    for (unsigned j = 0; j < n; j++) a[start + j] += i;
}
KEEPS(no_wrap_of_an_index, shifted(4, 0, I))
BREAKS(no_wrap_of_an_index, shifted(1, -1u, (int *)((uintptr_t)I - 4ul * -1u)))

KERNEL void bytewise(int n, uint8_t from, uint8_t to, int *a) {
  for (int i = 0; i < n; i++)
    for (uint8_t j = from; j != to; j++) a[j] += i;
}
KEEPS(no_wrap_of_a_counter, bytewise(3, 250, 255, I))
BREAKS(no_wrap_of_a_counter, bytewise(3, 250, 2, I))

KERNEL void stepping(int n, int first, int step, int *a) {
  for (int i = 0; i < n; i++)
    for (int j = first; j < n; j += step) a[i] += j;
}
KEEPS(positive_step, stepping(9, 0, 1, I))
BREAKS(positive_step, stepping(9, 9, 0, I))

KERNEL void at_least_once(int n, int m, int *a) {
  for (int i = 0; i < n; i++) {
    int j = 0;
    do a[i * 16 + j]++;
    while (++j < m);
  }
}
KEEPS(bottom_tested_loop_entered, at_least_once(3, 1, I))
BREAKS(bottom_tested_loop_entered, at_least_once(3, 0, I))

KERNEL void far(long first, long end, int n, int *a) {
  for (long i = first; i < end; i++)
    for (int j = 0; j < n; j++) a[j] += i;
}
KEEPS(small_parameters, far((1l << 40) - 3, (1l << 40) - 1, 3, I))
BREAKS(small_parameters, far(INT64_MAX - 2, INT64_MAX, 3, I))

/* With these strides the last offset is 2^64, which is 0 in the arithmetic of addresses. */
KERNEL void huge(size_t n, size_t s, size_t t, uint8_t *a) {
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < 3; j++) *(uint8_t *)(a + (i * s * t + j)) += j + 1;
}
KEEPS(no_overflow_in_the_check, huge(2, 4, 4, U))
BREAKS(no_overflow_in_the_check, huge(2, 1ul << 32, 1ul << 32, U))

typedef struct { int rows, cols; } Shape;
KERNEL void fill(const Shape *shape, int *a) {
  for (int i = 0; i < shape->rows; i++)
    for (int j = 0; j < shape->cols; j++) a[i * 16 + j] = 2;
}
KEEPS(invariant_loads, I[-2] = I[-1] = 5; fill((Shape *)(I - 2), I))
BREAKS(invariant_loads, I[1] = I[2] = 5; fill((Shape *)(I + 1), I))
KEEPS(no_load_beyond_the_original, fill(before_guard(sizeof(int)), I))

__attribute__((noinline, optnone)) static void widen(int *cols, int by) { *cols += by; }
KERNEL void resized(Shape *shape, int by, int *a) {
  const int cols = shape->cols;
  widen(&shape->cols, by);
  for (int j = 0; j < cols; j++)
    for (int i = 0; i < 4; i++) a[i * shape->cols + j] += i;
}
KEEPS(size_read_again_unchanged, resized(&(Shape){0, 5}, 0, I))
BREAKS(size_read_again_unchanged, resized(&(Shape){0, 5}, 1, I))

KERNEL void optional(int n, int m, int divisor, int *const *extra, int *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      if (extra) a[i * m + j] += **extra / divisor;
}
KEEPS(no_load_under_a_false_condition, optional(3, 4, 0, NULL, I))
KEEPS(no_division_in_an_empty_loop, optional(3, 0, 0, &J, I))

/* The first nest clears the flag that the second tests before it follows a null pointer. */
KERNEL void cleared(int n, int *a, const int *flag, const int *size, double *out) {
  for (int i = 0; i < n; i++) a[i] = 0;
  for (int i = 0; i < *flag; i++)
    for (int j = 0; j < *size; j++) out[j] += i;
}
KEEPS(no_load_on_a_stale_condition, J[0] = J[1] = 3; cleared(2, I, J, J + 1, A))
BREAKS(no_load_on_a_stale_condition, I[1] = 3; cleared(2, I, I + 1, NULL, A))

static jmp_buf failure;
__attribute__((noreturn, noinline, optnone)) static void out_of_range(void) { longjmp(failure, 1); }
#define CATCHING(call) if (setjmp(failure)) keep(1); else call

KERNEL void checked(long n, size_t length, double *a) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < i; k++) {
      if ((size_t)(i * n + k) >= length) out_of_range();
      a[i * n + k] += 1;
    }
}
KEEPS(error_exit_not_taken, CATCHING(checked(6, 35, A)))
BREAKS(error_exit_not_taken, CATCHING(checked(6, 34, A)))

KERNEL void not_null(int n, const Shape *shape, int *a) {
  for (int i = 0; i < n; i++) {
    if (!shape) out_of_range();
    for (int j = 0; j < shape->cols; j++) a[j] += i;
  }
}
KEEPS(error_exit_before_a_load, CATCHING(not_null(2, &(Shape){1, 3}, I)))
BREAKS(error_exit_before_a_load, CATCHING(not_null(2, NULL, I)))

KERNEL void gather(int n, int m, double *out, const int *index, const double *table) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) out[i * m + j] = table[index[i] * m + j] + 1;
}
KEEPS(looked_up_rows_apart, gather(3, 4, A, (int[]){-1, -3, -2}, A))
BREAKS(looked_up_rows_apart, gather(3, 4, A, (int[]){-1, 0, -2}, A))
KEEPS(no_look_up_beyond_the_original, gather(3, 4, A, before_guard(3 * sizeof(int)), B))

KERNEL void knapsack(int n, int m, int *best, const int *weight) {
  for (int i = 1; i < n; i++)
    for (int c = 0; c < m; c++)
      if (weight[i] <= c) best[i * m + c] += best[(i - 1) * m + c - weight[i]];
}
KEEPS(looked_up_column_within_its_row, knapsack(3, 6, I, (int[]){-9, 0, 100}))
BREAKS(looked_up_column_within_its_row, knapsack(3, 6, I, (int[]){0, -1, 2}))

KERNEL void strided(int n, int w, int stride, float *out, const float *in) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++)
      for (int d = -1; d <= 1; d++) {
        int row = y * stride + d, column = x * stride - d;
        if (row >= 0 && row < w && (unsigned)column < (unsigned)w) out[y * n + x] += in[row * w + column];
      }
}
KEEPS(no_overlap_just_before_a_padded_image, strided(4, 7, 2, F, F + 16))
KEEPS(no_overlap_just_after_a_padded_image, strided(4, 7, 2, F, F - 49))
BREAKS(no_overlap_with_a_padded_image, strided(4, 7, 2, F, F - 48))

KERNEL void by_rows(int rounds, int n, int m, double **out, double **in, const double *x) {
  for (int round = 0; round < rounds; round++)
    for (int j = 0; j < m; j++)
      for (int i = 0; i < n; i++) out[i][j] += in[i][j] * x[j];
}
/* 70 rows of 4 elements each in two tables, interleaved and in no order. */
static double *outs[70], *ins[70];
static void shuffle(void) {
  for (int i = 0; i < 70; i++) outs[i] = A + i * 33 % 70 * 8, ins[i] = A + i * 9 % 70 * 8 + 4;
}
KEEPS(rows_apart_in_any_order, shuffle(); by_rows(200, 70, 4, outs, ins, B))
KEEPS(rows_of_an_input_may_repeat, shuffle(); ins[3] = ins[69]; by_rows(200, 70, 4, outs, ins, B))
BREAKS(enough_work_to_pay_for_comparing_rows, shuffle(); by_rows(1, 70, 4, outs, ins, B))
BREAKS(rows_apart_from_each_other, shuffle(); outs[3] = outs[69]; by_rows(200, 70, 4, outs, ins, B))
BREAKS(rows_apart_from_other_rows, shuffle(); ins[68] += 1; by_rows(200, 70, 4, outs, ins, B))
KEEPS(rows_apart_from_a_flat_array, shuffle(); by_rows(200, 70, 4, outs, ins, ins[40]))
BREAKS(rows_apart_from_a_flat_array, shuffle(); by_rows(200, 70, 4, outs, ins, ins[40] - 1))

typedef struct { double *begin, *end; } Row;
KERNEL void jagged(int n, const Row *rows, double *sums) {
  for (int i = 0; i < n; i++)
    for (long j = 0; j < rows[i].end - rows[i].begin; j++) sums[j] += rows[i].begin[j];
}
KEEPS(rows_of_one_length, jagged(2, (Row[]){{B, B + 3}, {C, C + 3}}, A))
BREAKS(rows_of_one_length, jagged(2, (Row[]){{B, B + 3}, {C, C + 4}}, A))

/* The first nest may fill the indices that the second follows. Until it has, they lead far out of the map. */
KERNEL void renumber(int n, int *order, const int *index, const int *map, double *out, const double *table) {
  for (int i = 0; i < n; i++) order[i] = n - 1 - i;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) out[i * n + j] = table[map[index[i]] * n + j];
}
KEEPS(no_look_up_through_a_stale_index, renumber(3, I, X, X, A, B))
BREAKS(no_look_up_through_a_stale_index, I[0] = 8; renumber(3, I, I, before_guard(8 * sizeof(int)), A, B))

KERNEL void wiped(int n, uint8_t *bytes, const int *flag, const int *size, double *out) {
  for (int i = 0; i < n; i++) bytes[i] = 0;
  if (*flag)
    for (int i = 0; i < *size; i++) out[i] = 1;
}
KEEPS(no_load_after_a_store_of_bytes, wiped(4, U, &(int){1}, X, A))
BREAKS(no_load_after_a_store_of_bytes, I[0] = 1; wiped(4, (uint8_t *)I, I, NULL, A))

/* How much of `a` is written depends on the very load that the first nest forbids. */
KERNEL void cleared_and_reused(int n, int *a, const int *flag, const int *size) {
  for (int i = 0; i < n; i++) a[i] = 0;
  for (int i = 0; i < *flag; i++)
    for (int j = 0; j < *size; j++) a[j] += i;
}
KEEPS(no_load_that_its_own_overlap_test_needs, J[0] = J[1] = 3; cleared_and_reused(2, I, J, J + 1))
BREAKS(no_load_that_its_own_overlap_test_needs, I[1] = 3; cleared_and_reused(2, I, I + 1, NULL))

KERNEL void divided_later(int n, int k, int *counts, const int *divisor, double *out) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) out[i * n + j] = k / *divisor;
    counts[i] = i + 1;
  }
}
KEEPS(no_division_by_a_stale_zero, J[0] = 3; divided_later(4, 9, I, J, A))
BREAKS(no_division_by_a_stale_zero, I[0] = 0; divided_later(4, 9, I, I, A))

/* Without type-based aliasing, a store of any type can clear the flag. */
typedef float __attribute__((may_alias)) any_float;
KERNEL void punned(int n, any_float *a, const int *flag, const int *size, double *out) {
  for (int i = 0; i < n; i++) a[i] = 0;
  for (int i = 0; i < *flag; i++)
    for (int j = 0; j < *size; j++) out[j] += i;
}
KEEPS(no_load_after_a_store_of_another_type, J[0] = J[1] = 3; punned(2, F, J, J + 1, A))
BREAKS(no_load_after_a_store_of_another_type, I[1] = 3; punned(2, (any_float *)I, I + 1, NULL, A))

/* The first iteration ends the loop, before the second can follow a null pointer. */
KERNEL void cut_short(const int *count, const double *scale, int *a, double *out) {
  for (int i = 0; i < *count; i++) {
    for (int j = 0; j < i; j++) out[j] += *scale;
    a[i] = 0;
  }
}
KEEPS(no_load_after_a_store_of_an_earlier_iteration, J[0] = 4; cut_short(J, B, I, A))
BREAKS(no_load_after_a_store_of_an_earlier_iteration, I[0] = 4; cut_short(I, NULL, I, A))

KERNEL void late_failure(int n, int allowed, const double *scale, double *out) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) out[j] += *scale;
    if (i >= allowed) out_of_range();
  }
}
KEEPS(no_load_after_an_error_of_an_earlier_iteration, CATCHING(late_failure(4, 4, B, A)))
BREAKS(no_load_after_an_error_of_an_earlier_iteration, CATCHING(late_failure(4, 0, NULL, A)))

KERNEL void raised(int n, int *a, const int *error, const int *size, double *out) {
  for (int i = 0; i < n; i++) a[i] = 1;
  for (int i = 0; i < n; i++) {
    if (*error) out_of_range();
    for (int j = 0; j < *size; j++) out[j] += i;
  }
}
KEEPS(no_load_after_an_error_that_a_store_causes, J[0] = 0, J[1] = 3; CATCHING(raised(2, I, J, J + 1, A)))
BREAKS(no_load_after_an_error_that_a_store_causes, I[1] = 0; CATCHING(raised(2, I, I + 1, NULL, A)))

/* The first loop lengthens itself until it reaches the flag. */
KERNEL void grown(const int *count, int *a, const int *flag, const int *size, double *out) {
  for (int i = 0; i < *count; i++) a[i] = 4 - i - i / 2;
  for (int i = 0; i < *flag; i++)
    for (int j = 0; j < *size; j++) out[j] += i;
}
KEEPS(no_load_after_a_loop_that_grows, J[0] = J[1] = J[2] = 3; grown(J, I, J + 1, J + 2, A))
BREAKS(no_load_after_a_loop_that_grows, I[0] = 1, I[3] = 3; grown(I, I, I + 3, NULL, A))

/* The first row is the shape itself, and the table has no second. */
KERNEL void shrunk(const Shape *shape, int *const *rows) {
  for (int i = 0; i < shape->rows; i++)
    for (int j = 0; j < shape->cols; j++) rows[i][j] = 1;
}
static int *const *one_row(int *row) { return memcpy(before_guard(sizeof row), &row, sizeof row); }
KEEPS(no_row_beyond_a_table_that_shrinks, shrunk(&(Shape){2, 3}, (int *[]){I, J}))
BREAKS(no_row_beyond_a_table_that_shrinks, I[0] = 9, I[1] = 2; shrunk((Shape *)I, one_row(I)))

/* A struct whose last field is never read may end early, at the end of a page. */
typedef struct { long count; double *spare; } Spill;
KERNEL void spilling(const Spill *spill, int m, const double *x) {
  for (long i = 0; i < spill->count; i++)
    for (int j = 0; j < m; j++)
      if (x[i] > 9) spill->spare[j] = x[i];
}
KEEPS(conditional_field_in_the_same_page, spilling(memcpy(before_guard(16), &(Spill){3, A}, 16), 2, B))
BREAKS(conditional_field_in_the_same_page, spilling(memcpy(before_guard(8), &(Spill){3}, 8), 2, B))

KERNEL void reaching(int n, int extra, double **rows) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < extra; j++)
      if (rows[i][0] > 9) rows[j][1] = 0;
}
KEEPS(conditional_rows_among_the_others, reaching(3, 3, rows_of(A)))
BREAKS(conditional_rows_among_the_others, reaching(3, 4, rows_of(A)))

KERNEL void by_planes(int n, int m, double ***out) {
  for (int k = 0; k < m; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) out[i][j][k] = 2 * out[i][j][k] + i + j;
}
static double **last_plane(double *first, double *second) {
  return memcpy(before_guard(2 * sizeof first), (double *[]){first, second}, 2 * sizeof first);
}
KEEPS(rows_of_planes_apart, by_planes(2, 3, (double **[]){last_plane(A + 6, A), last_plane(A + 3, A + 9)}))
BREAKS(rows_of_planes_apart, by_planes(2, 3, (double **[]){last_plane(A + 6, A), last_plane(A + 3, A + 8)}))
