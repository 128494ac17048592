static inline float cdf(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * abs(d));
  float series = 0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212560f + k * 1.3302744f)));
  float tail = 0.39894228f * exp(-0.5f * d * d) * k * series;
  return select(d > 0, 1.0f - tail, tail);
}

export void price(uniform int n, uniform float rate, uniform float call[], const uniform float spot[],
                  const uniform float strike[], const uniform float years[], const uniform float vol[]) {
  foreach (i = 0 ... n) {
    float spread = vol[i] * sqrt(years[i]);
    float d1 = (log(spot[i] / strike[i]) + (rate + 0.5f * vol[i] * vol[i]) * years[i]) / spread;
    float d2 = d1 - spread;
    call[i] = spot[i] * cdf(d1) - strike[i] * exp(-rate * years[i]) * cdf(d2);
  }
}
