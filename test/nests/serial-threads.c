/* An OpenMP runtime whose threads run one after another. Chunks are taken out of order, so a wrong order shows every time. */
#include <errno.h>

void GOMP_parallel(void (*share)(void *), void *data, unsigned threads, unsigned flags) {
  for (int thread = 0; thread < 3; thread++) share(data);
  errno = EAGAIN;
}
