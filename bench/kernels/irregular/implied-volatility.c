/* Implied volatilities of call options, by bisection on a closed form. */
#include "harness.h"
#include <math.h>

static float normal(float d) { return 1 / (1 + expf(-1.5976f * d * (1 + 0.04417f * d * d))); }

KERNEL void implied(int n, float *volatility, const float *price, const float *moneyness, const float *years) {
  for (int i = 0; i < n; i++) {
    float low = 0.01f, high = 2, drift = logf(moneyness[i]), root = sqrtf(years[i]);
    while (high - low > 1e-4f) {
      float middle = 0.5f * (low + high), spread = middle * root, d = drift / spread + 0.5f * spread;
      float miss = moneyness[i] * normal(d) - normal(d - spread) - price[i];
      if (fabsf(miss) < 1e-4f) low = high = middle;
      else if (miss > 0) high = middle;
      else low = middle;
    }
    volatility[i] = low;
  }
}

int main(void) {
  int n = size(500000);
  float *volatility = floats(n), *price = floats(n), *moneyness = floats(n), *years = floats(n);
  for (int i = 0; i < n; i++) price[i] = 0.15f + 0.2f * price[i], moneyness[i] = 0.9f + 0.2f * moneyness[i], years[i] += 0.5f;
  start();
  implied(n, volatility, price, moneyness, years);
  stop();
}
