// The oracle for AST generation.
//   isl-ast print FILE...   isl's loops for each schedule tree, each followed by a line "====".
//   isl-ast time FILE...    the least time, in milliseconds, that isl takes to build each AST.
#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/schedule.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static isl_schedule *read_tree(isl_ctx *ctx, const char *path) {
  FILE *file = fopen(path, "r");
  isl_schedule *tree = file ? isl_schedule_read_from_file(ctx, file) : NULL;
  if (!tree) exit(1);
  fclose(file);
  return tree;
}

static isl_ast_node *generate(isl_ctx *ctx, isl_schedule *tree) {
  isl_ast_build *build = isl_ast_build_alloc(ctx);
  isl_ast_node *ast = isl_ast_build_node_from_schedule(build, tree);
  isl_ast_build_free(build);
  return ast;
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void print_loops(isl_ctx *ctx, const char *path) {
  isl_ast_node *ast = generate(ctx, read_tree(ctx, path));
  printf("%s====\n", ast ? isl_ast_node_to_C_str(ast) : "failed\n");
  isl_ast_node_free(ast);
}

static void print_time(isl_ctx *ctx, const char *path) {
  double best = 1e30, total = 0;
  for (int run = 0; run < 10 && total < 30; run++) {
    isl_schedule *tree = read_tree(ctx, path);
    double start = milliseconds();
    isl_ast_node *ast = generate(ctx, tree);
    double took = milliseconds() - start;
    isl_ast_node_free(ast);
    total += took;
    if (took < best) best = took;
  }
  printf("%f\n", best);
}

int main(int argc, char **argv) {
  isl_ctx *ctx = isl_ctx_alloc();
  // Folding chains of comparisons into min and max gives isl's shortest text.
  isl_options_set_ast_build_detect_min_max(ctx, 1);
  for (int i = 2; i < argc; i++) (strcmp(argv[1], "time") == 0 ? print_time : print_loops)(ctx, argv[i]);
  return 0;
}
