// Exceptions, destructors, values passed by copy and small aggregates, each through helpers that get inlined.
#include <algorithm>
#include <complex>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <vector>

static int trace;
struct Guard {
  int id;
  ~Guard() { trace = (trace * 7 + id) % 1000003; }
};
struct Large { long a[5]; };
struct Pair { int low, high; };
union Bits { double real; unsigned char bytes[8]; short halves[4]; };

static int risky(int x) {
  Guard guard{1};
  if (x % 3 == 0) throw x;
  if (x % 5 == 0) throw std::runtime_error("five");
  return x + 1;
}
static int catchesInts(int x) {
  Guard guard{2};
  try { return risky(x); } catch (int thrown) { return -thrown; }
}
static long spoils(Large copy) { copy.a[2] += 5; return copy.a[2] + copy.a[4]; }
static Pair swapped(Pair pair) { return {pair.high, pair.low - 1}; }
static int depth(int n) { return n <= 0 ? 0 : 1 + depth(n - 1); }

int main(int argc, char **) {
  long sum = 0;
  Large large = {{1, 2, 3, 4, 5}};
  Pair pair = {argc, -7};
  std::complex<float> z(argc, 2);
  std::vector<int> values(6, argc);
  for (int i = 0; i < 20; i++) {
    Guard guard{3};
    for (int j = 0; j < 8; j++) {
      int scratch[4] = {i, j, 3, 4};
      if (j == 2) continue;
      if (i == j) break;
      if (i + j == 25) goto done;
      try {
        sum += catchesInts(i + j) + values.at(j) + scratch[j & 3];
      } catch (const std::exception &error) {
        sum += std::min(std::max(i, 4), std::min(j, 6)) + (error.what()[0] == 'f');
      }
      sum += spoils(large) + large.a[2] + depth(j);
      sum += std::max({i % 7, 3, j}) - std::min({j, 5, i, pair.low + 20});
      pair = swapped(pair);
      z += std::complex<float>(pair.low, j);
    }
  }
done:
  Bits bits, other;
  bits.real = sum;
  bits.bytes[5] ^= 3;
  std::memcpy(&other, &bits, sizeof bits);
  std::memset(&bits, 0x41, 4);
  std::printf("%ld %d %d %d %a %a %a %d %a\n", sum, trace, pair.low, pair.high, z.real(), z.imag(), other.real, other.halves[3], bits.real);
}
