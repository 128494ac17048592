/* Causal scaled dot-product attention, with one scratch row of scores. */
#include "harness.h"
#include <math.h>

KERNEL void attend(int tokens, int dim, float *out, float *scores, const float *q, const float *k, const float *v) {
  float scale = 1 / sqrtf(dim);
  for (int i = 0; i < tokens; i++) {
    float highest = -INFINITY, total = 0;
    for (int j = 0; j <= i; j++) {
      float dot = 0;
      for (int d = 0; d < dim; d++) dot += q[i * dim + d] * k[j * dim + d];
      scores[j] = dot * scale;
      if (scores[j] > highest) highest = scores[j];
    }
    for (int j = 0; j <= i; j++) {
      scores[j] = expf(scores[j] - highest);
      total += scores[j];
    }
    for (int d = 0; d < dim; d++) {
      float sum = 0;
      for (int j = 0; j <= i; j++) sum += scores[j] * v[j * dim + d];
      out[i * dim + d] = sum / total;
    }
  }
}

int main(void) {
  int tokens = size(1400), dim = size(120);
  float *out = floats(tokens * dim), *scores = floats(tokens);
  float *q = floats(tokens * dim), *k = floats(tokens * dim), *v = floats(tokens * dim);
  start();
  attend(tokens, dim, out, scores, q, k, v);
  stop();
}
