/* A tensor contraction over two indices: out[a,b,c] = sum of x[a,k,c,l] y[l,b,k]. */
#include "harness.h"

KERNEL void contract(int na, int nb, int nc, int nk, int nl, float out[na][nb][nc], float x[na][nk][nc][nl],
                     float y[nl][nb][nk]) {
  for (int a = 0; a < na; a++)
    for (int b = 0; b < nb; b++)
      for (int c = 0; c < nc; c++) {
        float sum = 0;
        for (int k = 0; k < nk; k++)
          for (int l = 0; l < nl; l++) sum += x[a][k][c][l] * y[l][b][k];
        out[a][b][c] = sum;
      }
}

int main(void) {
  int na = size(40), nb = size(90), nc = size(70), nk = size(30), nl = size(34);
  void *out = floats(na * nb * nc), *x = floats(na * nk * nc * nl), *y = floats(nl * nb * nk);
  start();
  contract(na, nb, nc, nk, nl, out, x, y);
  stop();
}
