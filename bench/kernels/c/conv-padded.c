/* A convolution layer with zero padding and a bias, its channels innermost. */
#include "harness.h"

typedef struct { int height, width, inputs, outputs, window; } Shape;

KERNEL void convolve(Shape s, float *out, const float *in, const float *weights, const float *bias) {
  int pad = s.window / 2;
  for (int y = 0; y < s.height; y++)
    for (int x = 0; x < s.width; x++)
      for (int o = 0; o < s.outputs; o++) {
        float sum = bias[o];
        for (int dy = 0; dy < s.window; dy++)
          for (int dx = 0; dx < s.window; dx++) {
            int row = y + dy - pad, col = x + dx - pad;
            if (row < 0 || row >= s.height || col < 0 || col >= s.width) continue;
            for (int c = 0; c < s.inputs; c++)
              sum += in[(row * s.width + col) * s.inputs + c] * weights[((o * s.window + dy) * s.window + dx) * s.inputs + c];
          }
        out[(y * s.width + x) * s.outputs + o] = sum;
      }
}

int main(void) {
  Shape s = {size(90), size(100), size(48), size(64), 1 + size(2)};
  float *out = floats(s.height * s.width * s.outputs), *in = floats(s.height * s.width * s.inputs);
  float *weights = floats(s.outputs * s.window * s.window * s.inputs), *bias = floats(s.outputs);
  start();
  convolve(s, out, in, weights, bias);
  stop();
}
