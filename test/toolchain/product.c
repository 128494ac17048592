void product(int n, float *c, const float *a, const float *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0.1f;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum * 3.14159265358979323846;
    }
}

#ifdef MAIN
int printf(const char *, ...);
__asm__("nop");
static float a[99 * 99], c[99 * 99];
int main(void) {
  for (int i = 0; i < 99 * 99; i++) a[i] = 1.0f / (i + 1);
  product(99, c, a, a);
  for (int i = 0; i < 99 * 99; i += 97) printf("%a\n", c[i]);
}
#endif
