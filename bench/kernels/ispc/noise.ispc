static inline float fade(float t) { return t * t * t * (t * (t * 6 - 15) + 10); }
static inline float mix(float a, float b, float t) { return a + t * (b - a); }
static inline float slope(int hash, float x, float y) {
  float u = select((hash & 4) != 0, x, y), v = select((hash & 4) != 0, y, x);
  return select((hash & 1) != 0, -u, u) + select((hash & 2) != 0, -0.5f * v, 0.5f * v);
}
static inline float noise(const uniform int perm[], float x, uniform float y) {
  float fx = floor(x);
  uniform float fy = floor(y);
  int i = (int)fx & 255;
  uniform int j = (uniform int)fy & 255;
  x -= fx, y -= fy;
  int a = perm[i] + j, b = perm[i + 1] + j;
  float low = mix(slope(perm[a], x, y), slope(perm[b], x - 1, y), fade(x));
  float high = mix(slope(perm[a + 1], x, y - 1), slope(perm[b + 1], x - 1, y - 1), fade(x));
  return mix(low, high, fade(y));
}

export void terrain(uniform int h, uniform int w, uniform int octaves, uniform float result[], const uniform int perm[]) {
  for (uniform int y = 0; y < h; y++)
    foreach (x = 0 ... w) {
      float sum = 0;
      uniform float gain = 1, scale = 0.01f;
      for (uniform int o = 0; o < octaves; o++) {
        sum += gain * noise(perm, x * scale, y * scale);
        gain *= 0.5f, scale *= 2;
      }
      result[y * w + x] = sum;
    }
}
