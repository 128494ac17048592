/* The mean prediction of a forest of decision trees, whose nodes lie in one array. */
#include "harness.h"

typedef struct { int feature, left, right; float value; } Node;

static float predict(const Node *nodes, int root, const float *sample) {
  const Node *node = nodes + root;
  while (node->feature >= 0) node = nodes + (sample[node->feature] < node->value ? node->left : node->right);
  return node->value;
}

KERNEL void forest(int samples, int features, int trees, float *out, const float *data, const Node *nodes, const int *roots) {
  for (int s = 0; s < samples; s++) {
    float sum = 0;
    for (int t = 0; t < trees; t++) sum += predict(nodes, roots[t], data + s * features);
    out[s] = sum / trees;
  }
}

int main(void) {
  int samples = size(40000), features = size(20), trees = size(60), each = 255;
  float *out = floats(samples), *data = floats(samples * features), *values = floats(trees * each);
  int *roots = ints(trees, 1), *picks = ints(trees * each, 16 * features);
  Node *nodes = (Node *)ints(4 * trees * each, 1);
  for (int t = 0; t < trees; t++)
    for (int k = 0, at = roots[t] = t * each; k < each; k++, at++) {
      int isLeaf = k >= each / 2 || (k > 14 && picks[at] % 16 == 0);
      nodes[at] = (Node){isLeaf ? -1 : picks[at] / 16, at + k + 1, at + k + 2, 0.25f + 0.5f * values[at]};
    }
  start();
  forest(samples, features, trees, out, data, nodes, roots);
  stop();
}
