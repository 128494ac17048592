#define BOTH(EACH, name, ...) EACH(float, name##f, __VA_ARGS__) EACH(double, name, __VA_ARGS__)
#define FUNCTIONS(EACH)                                                                                                \
  BOTH(EACH, exp, x[i]) BOTH(EACH, exp2, x[i]) BOTH(EACH, log, x[i]) BOTH(EACH, log2, x[i])                            \
  BOTH(EACH, sin, x[i]) BOTH(EACH, cos, x[i]) BOTH(EACH, pow, x[i], y[i])
