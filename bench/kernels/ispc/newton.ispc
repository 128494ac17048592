export void solve(uniform int n, uniform double tolerance, uniform double root[], const uniform double a[],
                  const uniform double b[]) {
  foreach (i = 0 ... n) {
    double slope = a[i], target = b[i];
    double x = 1 + target;
    for (uniform int step = 0; step < 60; step++) {
      double x4 = x * x * x * x;
      double change = (x4 * x + slope * x - target) / (5 * x4 + slope);
      x -= change;
      if (abs(change) < tolerance) break;
    }
    root[i] = x;
  }
}
