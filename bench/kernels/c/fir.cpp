/* A causal finite-impulse-response filter on std::vector. */
#include "harness.h"
#include <algorithm>
#include <vector>

KERNEL void filter(std::vector<float> &out, const std::vector<float> &in, const std::vector<float> &taps) {
  for (size_t n = taps.size() - 1; n < in.size(); ++n) {
    float sum = 0;
    for (size_t k = 0; k < taps.size(); ++k) sum += taps[k] * in[n - k];
    out[n] = sum;
  }
}

int main() {
  int length = size(1000000), order = size(255);
  float *signal = floats(length), *weights = floats(order);
  std::vector<float> in(signal, signal + length), taps(weights, weights + order), out(length);
  start();
  filter(out, in, taps);
  std::copy(out.begin(), out.end(), signal);
  stop();
}
