/* Exponential smoothing of an image: both ways along each row, then along each column. */
#include "harness.h"

KERNEL void smooth(int h, int w, float keep, float *image) {
  for (int y = 0; y < h; y++) {
    float state = 0;
    for (int x = 0; x < w; x++) image[y * w + x] = state = keep * state + (1 - keep) * image[y * w + x];
    for (int x = w - 1; x >= 0; x--) image[y * w + x] = state = keep * state + (1 - keep) * image[y * w + x];
  }
  for (int x = 0; x < w; x++) {
    float state = 0;
    for (int y = 0; y < h; y++) image[y * w + x] = state = keep * state + (1 - keep) * image[y * w + x];
    for (int y = h - 1; y >= 0; y--) image[y * w + x] = state = keep * state + (1 - keep) * image[y * w + x];
  }
}

int main(void) {
  int h = size(2160), w = size(3000), calls = size(3);
  float *image = floats(h * w);
  start();
  for (int call = 0; call < calls; call++) smooth(h, w, 0.8f, image);
  stop();
}
