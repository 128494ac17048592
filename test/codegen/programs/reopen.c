/* Opens product.so, runs a product whose panels are too large for the static block, and closes it, three times over. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 48, SIDE = 500 };
static double a[ROWS * SIDE], b[SIDE * SIDE], c[ROWS * SIDE];

static long pages(void) {
  char text[32] = "";
  int file = open("/proc/self/statm", O_RDONLY);
  read(file, text, sizeof text - 1), close(file);
  return atol(text);
}

int main(void) {
  dlclose(dlopen("./product.so", RTLD_NOW));
  long start = pages(), mapped = 0;
  for (int round = 0; round < 3; round++) {
    void *library = dlopen("./product.so", RTLD_NOW);
    void (*product)(int, int, int, double *, double *, double *) = dlsym(library, "product");
    long before = pages();
    product(ROWS, SIDE, SIDE, c, a, b);
    mapped += pages() > before;
    dlclose(library);
  }
  printf("mapped %ld times, kept %ld", mapped, pages() - start);
}
