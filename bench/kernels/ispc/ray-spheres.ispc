struct Sphere { float x, y, z, radius; };

export void cast(uniform int h, uniform int w, uniform int count, uniform float image[], const uniform Sphere spheres[]) {
  for (uniform int y = 0; y < h; y++)
    foreach (x = 0 ... w) {
      float dx = (x + 0.5f) / w - 0.5f, dy = (y + 0.5f) / h - 0.5f;
      float dz = 1.0f / sqrt(dx * dx + dy * dy + 1.0f);
      dx *= dz, dy *= dz;
      float nearest = 1e30f;
      int hit = -1;
      for (uniform int s = 0; s < count; s++) {
        uniform Sphere c = spheres[s];
        float b = c.x * dx + c.y * dy + c.z * dz;
        float disc = b * b - (c.x * c.x + c.y * c.y + c.z * c.z) + c.radius * c.radius;
        cif (b >= 0 && disc >= 0) {
          float t = b - sqrt(disc);
          if (t > 0.001f && t < nearest) nearest = t, hit = s;
        }
      }
      float shade = 0;
      if (hit >= 0) {
        shade = ((nearest * dy - spheres[hit].y) * 0.6f - (nearest * dz - spheres[hit].z) * 0.8f) / spheres[hit].radius;
        shade = max(shade, 0.1f);
      }
      image[y * w + x] = shade;
    }
}
