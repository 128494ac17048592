export void mandelbrot(uniform int h, uniform int w, uniform int limit, uniform int result[]) {
  for (uniform int y = 0; y < h; y++)
    foreach (x = 0 ... w) {
      float cr = -2.0f + 3.0f * x / w, ci = -1.0f + 2.0f * y / h, zr = 0, zi = 0;
      int n = 0;
      for (uniform int step = 0; step < limit; step++) {
        if (zr * zr + zi * zi > 4.0f) break;
        float t = zr * zr - zi * zi + cr, u = 2.0f * zr * zi + ci;
        // Lanes that are done may run on, which saves two blends.
        unmasked { zr = t, zi = u; }
        n++;
      }
      result[y * w + x] = n;
    }
}
