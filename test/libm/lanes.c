#include "functions.h"
#include <math.h>

#define IN_LANES(type, name, ...)                                                                                      \
  void name##_in_lanes(int n, type *out, const type *x, const type *y) {                                               \
    for (int i = 0; i < n; i++) out[i] = name(__VA_ARGS__);                                                            \
  }
FUNCTIONS(IN_LANES)
PARTS(IN_LANES)
