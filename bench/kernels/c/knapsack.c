/* The 0/1 knapsack table; each row reads the one above at an offset that comes from the data. */
#include "harness.h"

KERNEL void knapsack(int items, int capacity, int *best, const int *weight, const int *value) {
  int width = capacity + 1;
  for (int c = 0; c <= capacity; c++) best[c] = 0;
  for (int i = 1; i <= items; i++)
    for (int c = 0; c <= capacity; c++) {
      best[i * width + c] = best[(i - 1) * width + c];
      if (weight[i - 1] <= c) {
        int with = best[(i - 1) * width + c - weight[i - 1]] + value[i - 1];
        if (with > best[i * width + c]) best[i * width + c] = with;
      }
    }
}

int main(void) {
  int items = size(500), capacity = size(10000), calls = size(30);
  int *best = ints((items + 1) * (capacity + 1), 9), *weight = ints(items, 200), *value = ints(items, 1000);
  start();
  for (int call = 0; call < calls; call++) knapsack(items, capacity, best, weight, value);
  stop();
}
