/* The table of longest common subsequences. */
#include "harness.h"

KERNEL void lcs(int n, int m, int length[n + 1][m + 1], const uint8_t *s, const uint8_t *t) {
  for (int i = 0; i <= n; i++)
    for (int j = 0; j <= m; j++) {
      if (i == 0 || j == 0) length[i][j] = 0;
      else if (s[i - 1] == t[j - 1]) length[i][j] = length[i - 1][j - 1] + 1;
      else length[i][j] = length[i - 1][j] > length[i][j - 1] ? length[i - 1][j] : length[i][j - 1];
    }
}

int main(void) {
  int n = size(6000), m = size(6500);
  void *length = ints((n + 1) * (m + 1), 9);
  uint8_t *s = bytes(n), *t = bytes(m);
  for (int i = 0; i < n; i++) s[i] %= 4;
  for (int j = 0; j < m; j++) t[j] %= 4;
  start();
  lcs(n, m, length, s, t);
  stop();
}
