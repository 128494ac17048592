/* The sum of absolute differences between a block and every position in an image. */
#include "harness.h"
#include <stdlib.h>

KERNEL void match(int h, int w, int side, unsigned *sad, const uint8_t *image, const uint8_t *block) {
  for (int y = 0; y + side <= h; y++)
    for (int x = 0; x + side <= w; x++) {
      unsigned sum = 0;
      for (int dy = 0; dy < side; dy++)
        for (int dx = 0; dx < side; dx++) sum += abs(image[(y + dy) * w + x + dx] - block[dy * side + dx]);
      sad[y * w + x] = sum;
    }
}

int main(void) {
  int h = size(1080), w = size(1920), side = size(16);
  unsigned *sad = (unsigned *)ints(h * w, 9);
  uint8_t *image = bytes(h * w), *block = bytes(side * side);
  start();
  match(h, w, side, sad, image, block);
  stop();
}
