/* Viterbi's algorithm on costs, keeping each state's best predecessor. */
#include "harness.h"
#include <float.h>

KERNEL void viterbi(int steps, int states, float *cost, int *from, const float *move, const float *emit, const int *seen) {
  for (int t = 1; t < steps; t++)
    for (int s = 0; s < states; s++) {
      float best = FLT_MAX;
      int previous = 0;
      for (int p = 0; p < states; p++) {
        float through = cost[(t - 1) * states + p] + move[p * states + s];
        if (through < best) {
          best = through;
          previous = p;
        }
      }
      cost[t * states + s] = best + emit[seen[t] * states + s];
      from[t * states + s] = previous;
    }
}

int main(void) {
  int steps = size(1500), states = size(360), symbols = size(20);
  float *cost = floats(steps * states), *move = floats(states * states), *emit = floats(symbols * states);
  int *from = ints(steps * states, 9), *seen = ints(steps, symbols);
  start();
  viterbi(steps, states, cost, from, move, emit, seen);
  stop();
}
