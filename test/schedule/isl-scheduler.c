/* isl's scheduler and dataflow analysis, as an oracle and a peer.
   Usage: isl-scheduler MODE [isl's options] < INPUT
     schedule  reads schedule constraints and prints isl's tree
     flow      reads access information and prints isl's dependences
     valid     reads schedule constraints, then a tree, and prints whether the tree respects them
   With REPEAT set, the first two print instead the least seconds of that many runs. */
#include <isl/flow.h>
#include <isl/schedule.h>
#include <isl/set.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}

/* Each run reads its input afresh, so that it finds no emptiness or sample cached by the one before. */
static char *schedule(isl_ctx *ctx, const char *input, double *seconds) {
  isl_schedule_constraints *constraints = isl_schedule_constraints_read_from_str(ctx, input);
  double started = now();
  isl_schedule *tree = isl_schedule_constraints_compute_schedule(constraints);
  *seconds = now() - started;
  return isl_schedule_to_str(tree);
}

static char *flow(isl_ctx *ctx, char *input, double *seconds) {
  isl_union_access_info *accesses = isl_union_access_info_read_from_file(ctx, fmemopen(input, strlen(input), "r"));
  double started = now();
  isl_union_flow *result = isl_union_access_info_compute_flow(accesses);
  *seconds = now() - started;
  return isl_union_flow_to_str(result);
}

static isl_bool is_valid(isl_schedule_constraints *constraints, isl_schedule *tree) {
  isl_union_set *domain = isl_schedule_constraints_get_domain(constraints);
  isl_union_map *pairs = isl_schedule_constraints_get_validity(constraints);
  pairs = isl_union_map_intersect_params(pairs, isl_schedule_constraints_get_context(constraints));
  pairs = isl_union_map_intersect_domain(pairs, isl_union_set_copy(domain));
  pairs = isl_union_map_intersect_range(pairs, isl_union_set_copy(domain));
  pairs = isl_union_map_subtract(pairs, isl_union_set_identity(isl_union_set_copy(domain)));
  isl_union_map *times = isl_union_map_intersect_domain(isl_schedule_get_map(tree), isl_union_set_copy(domain));
  if (isl_union_set_is_equal(isl_union_map_domain(isl_union_map_copy(times)), domain) != isl_bool_true) return isl_bool_false;
  return isl_union_map_is_subset(pairs, isl_union_map_lex_lt_union_map(isl_union_map_copy(times), times));
}

int main(int argc, char **argv) {
  isl_ctx *ctx = isl_ctx_alloc();
  const char *mode = argv[1], *repeat = getenv("REPEAT");
  isl_ctx_parse_options(ctx, argc - 1, argv + 1, ISL_ARG_ALL);
  char *input = NULL, *tree = NULL, *output = NULL;
  size_t capacity = 0;
  getdelim(&input, &capacity, '\f', stdin);
  if (strcmp(mode, "valid") == 0) {
    capacity = 0;
    getdelim(&tree, &capacity, '\f', stdin);
    isl_bool valid = is_valid(isl_schedule_constraints_read_from_str(ctx, input), isl_schedule_read_from_str(ctx, tree));
    puts(valid == isl_bool_true ? "valid" : "invalid");
    return 0;
  }
  double least = 1e9, seconds;
  for (int left = repeat ? atoi(repeat) : 1; left > 0; left--) {
    output = strcmp(mode, "flow") == 0 ? flow(ctx, input, &seconds) : schedule(ctx, input, &seconds);
    if (output == NULL) return 1;
    if (seconds < least) least = seconds;
  }
  if (repeat) printf("%.9f\n", least);
  else puts(output);
  return 0;
}
