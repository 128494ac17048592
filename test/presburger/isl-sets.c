/*
 * The oracle for sets and relations. Each input line is "operation<TAB>operand[<TAB>operand]" in isl's notation.
 * Each output line is "nanoseconds<TAB>result", or "error" as the result. The time leaves out reading and printing;
 * it is the least of as many runs, each on freshly read operands, as the first argument says.
 */
#include <isl/aff.h>
#include <isl/ilp.h>
#include <isl/map.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <isl/val.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

/* Random inputs can be very hard; isl gives up after this many operations, or seconds of processor time. */
#define MAX_OPERATIONS 20000000
#define MAX_SECONDS 3
#define COLUMNS isl_dim_cst, isl_dim_param, isl_dim_set, isl_dim_div

static isl_ctx *ctx;
static long long elapsed;

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static char *isl_bool_to_str(isl_bool value) { return value < 0 ? NULL : strdup(value ? "true" : "false"); }
static void isl_bool_free(isl_bool value) { (void)value; }
typedef isl_bool isl_bool_result;
typedef isl_set *isl_set_result;
typedef isl_basic_set *isl_basic_set_result;
typedef isl_val *isl_val_result;
typedef isl_map *isl_map_result;
typedef isl_pw_aff *isl_pw_aff_result;
typedef isl_pw_multi_aff *isl_pw_multi_aff_result;
typedef isl_union_set *isl_union_set_result;
typedef isl_union_map *isl_union_map_result;

/* A basic set rebuilt from its rows, so that it remembers no point or flag that the reader worked out. */
typedef isl_basic_set isl_rows;
static isl_rows *isl_rows_read_from_str(isl_ctx *context, const char *text) {
  isl_basic_set *read = isl_basic_set_read_from_str(context, text);
  isl_mat *equalities = isl_basic_set_equalities_matrix(read, COLUMNS);
  isl_mat *inequalities = isl_basic_set_inequalities_matrix(read, COLUMNS);
  isl_rows *rows = isl_basic_set_from_constraint_matrices(isl_basic_set_get_space(read), equalities, inequalities, COLUMNS);
  isl_basic_set_free(read);
  return rows;
}
#define isl_rows_free isl_basic_set_free

/* Times `call` on the operands `a` and `b`, of types A and B, and returns the text of its result. */
#define OPERATION(name, A, B, R, call)                             \
  if (strcmp(operation, name) == 0) {                              \
    isl_##A *a = isl_##A##_read_from_str(ctx, first);              \
    isl_##B *b = second ? isl_##B##_read_from_str(ctx, second) : NULL; \
    long long start = now();                                       \
    R##_result result = call;                                      \
    elapsed = now() - start;                                       \
    char *text = R##_to_str(result);                               \
    R##_free(result);                                              \
    isl_##A##_free(a);                                             \
    isl_##B##_free(b);                                             \
    return text;                                                   \
  }
/* Hands the only reference over, so that isl may work in place. */
#define TAKE(x) ({ __typeof__(x) taken = x; x = NULL; taken; })
#define UNARY(name, A, R, function) OPERATION(name, A, A, isl_##R, isl_##A##_##function(TAKE(a)))
#define BINARY(name, A, B, function) OPERATION(name, A, B, isl_##A, isl_##A##_##function(TAKE(a), TAKE(b)))
#define SHARED(prefix, A)                                                \
  OPERATION(prefix "parse", A, A, isl_##A, isl_##A##_read_from_str(ctx, first)) \
  OPERATION(prefix "isEmpty", A, A, isl_bool, isl_##A##_is_empty(a))     \
  OPERATION(prefix "isSubset", A, A, isl_bool, isl_##A##_is_subset(a, b)) \
  OPERATION(prefix "isEqual", A, A, isl_bool, isl_##A##_is_equal(a, b))  \
  BINARY(prefix "union", A, A, union)                                    \
  BINARY(prefix "intersect", A, A, intersect)                            \
  BINARY(prefix "subtract", A, A, subtract)                              \
  BINARY(prefix "gist", A, A, gist)                                      \
  UNARY(prefix "coalesce", A, A, coalesce)                               \
  UNARY(prefix "affineHull", A, A, affine_hull)                          \
  UNARY(prefix "simpleHull", A, A, simple_hull)                          \
  OPERATION(prefix "isDisjoint", A, A, isl_bool, isl_##A##_is_disjoint(a, b)) \
  OPERATION(prefix "union.coalesce", A, A, isl_##A, isl_##A##_coalesce(isl_##A##_union(TAKE(a), TAKE(b)))) \
  OPERATION(prefix "union.simpleHull", A, A, isl_##A, isl_##A##_simple_hull(isl_##A##_union(TAKE(a), TAKE(b)))) \
  OPERATION(prefix "toString", A, A, isl_bool, was_printed(isl_##A##_to_str(a))) \
  BINARY(prefix "intersectParameters", A, set, intersect_params)         \
  BINARY(prefix "gistParameters", A, set, gist_params)                   \
  UNARY(prefix "projectOutParameters", A, A, project_out_all_params)     \
  UNARY(prefix "lexMin", A, A, lexmin)                                   \
  UNARY(prefix "lexMax", A, A, lexmax)

static isl_bool was_printed(char *text) {
  free(text);
  return isl_bool_true;
}

static isl_stat drop_point(isl_point *point, void *unused) {
  isl_point_free(point);
  return isl_stat_ok;
}

static char *perform(const char *operation, const char *first, const char *second) {
  SHARED("set.", union_set)
  SHARED("relation.", union_map)
  UNARY("set.parameterSet", union_set, set, params)
  UNARY("set.identity", union_set, union_map, identity)
  UNARY("relation.wrap", union_map, union_set, wrap)
  UNARY("relation.domainMap", union_map, union_map, domain_map)
  BINARY("set.apply", union_set, union_map, apply)
  UNARY("relation.inverse", union_map, union_map, reverse)
  UNARY("relation.domain", union_map, union_set, domain)
  UNARY("relation.range", union_map, union_set, range)
  UNARY("relation.deltas", union_map, union_set, deltas)
  BINARY("relation.applyRange", union_map, union_map, apply_range)
  BINARY("relation.applyDomain", union_map, union_map, apply_domain)
  BINARY("relation.rangeProduct", union_map, union_map, range_product)
  BINARY("relation.intersectDomain", union_map, union_set, intersect_domain)
  OPERATION("relation.isSingleValued", union_map, union_map, isl_bool, isl_union_map_is_single_valued(a))
  OPERATION("relation.isInjective", union_map, union_map, isl_bool, isl_union_map_is_injective(a))
  OPERATION("set.sample", union_set, union_set, isl_basic_set, isl_union_set_sample(TAKE(a)))
  OPERATION("set.points", union_set, union_set, isl_bool, isl_union_set_foreach_point(a, drop_point, NULL) < 0 ? -1 : 1)
  UNARY("set.universe", union_set, union_set, universe)
  UNARY("set.unwrap", union_set, union_map, unwrap)
  UNARY("relation.rangeMap", union_map, union_map, range_map)
  UNARY("relation.rangeFactorDomain", union_map, union_map, range_factor_domain)
  UNARY("relation.rangeFactorRange", union_map, union_map, range_factor_range)
  UNARY("relation.curry", union_map, union_map, curry)
  UNARY("relation.uncurry", union_map, union_map, uncurry)
  BINARY("relation.flatRangeProduct", union_map, union_map, flat_range_product)
  BINARY("relation.intersectRange", union_map, union_set, intersect_range)
  BINARY("relation.subtractDomain", union_map, union_set, subtract_domain)
  BINARY("relation.subtractRange", union_map, union_set, subtract_range)
  BINARY("relation.gistDomain", union_map, union_set, gist_domain)
  UNARY("one.removeRedundant", set, set, remove_redundancies)
  UNARY("one.makeDisjoint", set, set, make_disjoint)
  BINARY("one.product", set, set, product)
  OPERATION("one.projectOut", set, set, isl_set, isl_set_compute_divs(isl_set_project_out(TAKE(a), isl_dim_set, 0, 1)))
  OPERATION("affine.lexMin", map, map, isl_pw_multi_aff, isl_map_lexmin_pw_multi_aff(TAKE(a)))
  OPERATION("affine.isEqual", pw_aff, pw_aff, isl_bool, isl_pw_aff_is_equal(a, b))
  OPERATION("affine.toRelation", pw_aff, pw_aff, isl_map, isl_map_from_pw_aff(TAKE(a)))
  OPERATION("affine.floorDiv", pw_aff, val, isl_pw_aff, isl_pw_aff_floor(isl_pw_aff_scale_down_val(TAKE(a), TAKE(b))))
  BINARY("affine.mod", pw_aff, val, mod_val)
  BINARY("affine.add", pw_aff, pw_aff, add)
  BINARY("affine.min", pw_aff, pw_aff, min)
  BINARY("affine.gist", pw_aff, set, gist)
  BINARY("affine.intersectDomain", pw_aff, set, intersect_domain)
  BINARY("affine.pullback", pw_aff, pw_multi_aff, pullback_pw_multi_aff)
  UNARY("affine.coalesce", pw_aff, pw_aff, coalesce)
  UNARY("affine.domain", pw_aff, set, domain)
  UNARY("affine.zeroSet", pw_aff, set, zero_set)
  UNARY("affine.nonNegativeSet", pw_aff, set, nonneg_set)
  /* isl leaves existential variables in a projection until it must remove them; we remove them at once. */
  OPERATION("range.explicit", map, map, isl_set, isl_set_compute_divs(isl_map_range(TAKE(a))))
  OPERATION("range.complement", map, map, isl_set, isl_set_complement(isl_map_range(TAKE(a))))
  OPERATION("range.subtract", map, map, isl_set, isl_set_subtract(isl_map_range(TAKE(a)), isl_map_range(TAKE(b))))
  UNARY("one.complement", set, set, complement)
  OPERATION("one.affineHull", set, set, isl_set, isl_set_from_basic_set(isl_basic_set_remove_divs(isl_set_affine_hull(TAKE(a)))))
  OPERATION("one.minimum", set, aff, isl_val, isl_set_min_val(a, b))
  OPERATION("polyhedron.isEmpty", rows, rows, isl_bool, isl_basic_set_is_empty(a))
  OPERATION("polyhedron.implies", rows, rows, isl_bool, isl_basic_set_is_subset(a, b))
  OPERATION("polyhedron.maximum", rows, aff, isl_val, isl_basic_set_max_val(a, b))
  OPERATION("polyhedron.eliminate", rows, val, isl_basic_set, isl_basic_set_remove_dims(TAKE(a), isl_dim_set, 0, isl_val_get_num_si(b)))
  OPERATION("polyhedron.lexMin", rows, rows, isl_set, isl_basic_set_lexmin(TAKE(a)))
  OPERATION("polyhedron.removeRedundant", rows, rows, isl_basic_set, isl_basic_set_remove_redundancies(TAKE(a)))
  OPERATION("polyhedron.gist", rows, rows, isl_basic_set, isl_basic_set_gist(TAKE(a), TAKE(b)))
  return NULL;
}

static void give_up(int signal) { isl_ctx_abort(ctx); }

int main(int argc, char **argv) {
  int runs = argc > 1 ? atoi(argv[1]) : 1;
  char *line = NULL;
  size_t capacity = 0;
  ctx = isl_ctx_alloc();
  isl_options_set_on_error(ctx, ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(ctx, MAX_OPERATIONS);
  signal(SIGVTALRM, give_up);
  while (getline(&line, &capacity, stdin) > 0) {
    char *operation = strtok(line, "\t\n"), *first = strtok(NULL, "\t\n"), *second = strtok(NULL, "\t\n");
    char *text = NULL;
    long long best = -1;
    for (int run = 0; run < runs && (run == 0 || text); run++) {
      free(text);
      isl_ctx_reset_operations(ctx);
      isl_ctx_resume(ctx);
      setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = MAX_SECONDS}, NULL);
      text = perform(operation, first, second);
      if (best < 0 || elapsed < best) best = elapsed;
    }
    printf("%lld\t%s\n", best, text ? text : "error");
    free(text);
  }
  return 0;
}
