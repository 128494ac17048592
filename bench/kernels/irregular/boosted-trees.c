/* Gradient-boosted trees of fixed depth, stored as heaps, and a logistic output. */
#include "harness.h"
#include <math.h>

KERNEL void score(int samples, int features, int trees, int depth, float *out, const float *data, const int *split,
                  const float *threshold, const float *leaf) {
  int inner = (1 << depth) - 1;
  for (int s = 0; s < samples; s++) {
    float margin = 0;
    for (int t = 0; t < trees; t++) {
      int node = 0;
      for (int d = 0; d < depth; d++)
        node = 2 * node + 1 + (data[s * features + split[t * inner + node]] > threshold[t * inner + node]);
      margin += leaf[t * (inner + 1) + node - inner];
    }
    out[s] = 1 / (1 + expf(-margin));
  }
}

int main(void) {
  int samples = size(80000), features = size(30), trees = size(100), depth = 1 + size(5), leaves = trees << depth;
  float *out = floats(samples), *data = floats(samples * features), *threshold = floats(leaves), *leaf = floats(leaves);
  int *split = ints(leaves, features);
  for (int k = 0; k < leaves; k++) leaf[k] -= 0.5f;
  start();
  score(samples, features, trees, depth, out, data, split, threshold, leaf);
  stop();
}
