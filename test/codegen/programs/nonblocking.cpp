// A product in a function that may not block. The second call is too large for the pool's static block.
#include <cstdio>
long optimised_runs;
static float a[64 * 600], b[600 * 600], c[64 * 600];

__attribute__((noinline)) void mix(int n, int m, float *c, const float *a, const float *b) noexcept [[clang::nonblocking]] {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < m; k++) c[i * m + j] += a[i * m + k] * b[k * m + j];
}

int main() {
  mix(64, 128, c, a, b), mix(64, 600, c, a, b);
  std::printf("%ld", optimised_runs);
}
