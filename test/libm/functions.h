#define BOTH(EACH, name, ...) EACH(float, name##f, __VA_ARGS__) EACH(double, name, __VA_ARGS__)
#define FUNCTIONS(EACH)                                                                                                \
  BOTH(EACH, exp, x[i]) BOTH(EACH, exp2, x[i]) BOTH(EACH, log, x[i]) BOTH(EACH, log2, x[i])                            \
  BOTH(EACH, sin, x[i]) BOTH(EACH, cos, x[i]) BOTH(EACH, pow, x[i], y[i])

/* Each result of sincos, as a function of its own. */
#define PARTS(EACH) BOTH(EACH, sincos_sin, x[i]) BOTH(EACH, sincos_cos, x[i])
#define DEFINE_PARTS(type, suffix)                                                                                     \
  void sincos##suffix(type, type *, type *);                                                                           \
  static type sincos_sin##suffix(type x) { type s, c; return sincos##suffix(x, &s, &c), s; }                           \
  static type sincos_cos##suffix(type x) { type s, c; return sincos##suffix(x, &s, &c), c; }
DEFINE_PARTS(float, f)
DEFINE_PARTS(double, )
