/* The covariance matrix of a table's columns. */
#include "harness.h"

typedef struct { int samples, features; const double *values; } Table;

KERNEL void covariance(const Table *t, double *mean, double *cov) {
  int d = t->features;
  for (int j = 0; j < d; j++) {
    mean[j] = 0;
    for (int s = 0; s < t->samples; s++) mean[j] += t->values[s * d + j];
    mean[j] /= t->samples;
  }
  for (int i = 0; i < d; i++)
    for (int j = i; j < d; j++) {
      double sum = 0;
      for (int s = 0; s < t->samples; s++) sum += (t->values[s * d + i] - mean[i]) * (t->values[s * d + j] - mean[j]);
      cov[i * d + j] = cov[j * d + i] = sum / t->samples;
    }
}

int main(void) {
  int samples = size(800), features = size(620);
  Table table = {samples, features, doubles(samples * features)};
  double *mean = doubles(features), *cov = doubles(features * features);
  start();
  covariance(&table, mean, cov);
  stop();
}
