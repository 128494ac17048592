#include <stdarg.h>
#include <stdatomic.h>

typedef float lanes __attribute__((vector_size(16)));
struct packet { unsigned kind : 3, size : 13; union { double real; char text[12]; }; struct packet *next; };
static const char *names[] = {"zero", "caf\xc3\xa9", "\xff\n"};
_Thread_local long double total = 0.1L;
_Atomic int counter;

int sum(int count, ...) {
  va_list list;
  va_start(list, count);
  int result = 0;
  while (count--) result += va_arg(list, int);
  va_end(list);
  return result + atomic_fetch_add(&counter, 1);
}

void multiply(int n, double c[restrict n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
}

const char *interpret(struct packet packet, const unsigned char *code) {
  static void *targets[] = {&&step, &&stop};
step:
  total += packet.real;
  __asm__ volatile("" : "+r"(code) : : "memory");
  goto *targets[*code++ & 1];
stop:
  switch (packet.kind) {
    case 0: return names[0];
    case 5: return names[packet.size % 3];
    default: return packet.next->text;
  }
}

lanes scale(lanes v, _Complex float z, __int128 wide) { return v * (float)(z * z) + (float)(wide >> 70); }
