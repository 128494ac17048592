/* Sums whose terms call libm several times, which spill much around the calls. */
#include <math.h>
#include <stdio.h>

long long optimised_runs;
static unsigned char pixels[4 * 999];
static float sums[3];

static float tone(int level) {
  float v = level / 255.f;
  return v < 0.1 ? v / 9.5 : powf((v + 0.07) / 1.07, 2.2);
}

__attribute__((noinline)) void tones(int n, int wave, int phase, const unsigned char *p) {
  float first = 0, second = 0, third = 0, fourth = 0;
  for (int i = 0; i < n; i++) {
    float weight = cosf(3.1 * wave * i / n) * sinf(0.7 * phase + 0.01 * i);
    first += weight * tone(p[4 * i]);
    second += weight * tone(p[4 * i + 1]);
    third += weight * tone(p[4 * i + 2]);
    fourth += weight * tone(p[4 * i + 3]);
  }
  sums[0] = first, sums[1] = second, sums[2] = third * fourth;
}

int main(void) {
  for (int i = 0; i < 4 * 999; i++) pixels[i] = i * i / 7;
  tones(999, 3, 2, pixels);
  printf("%a %a %a %lld", sums[0], sums[1], sums[2], optimised_runs);
}
