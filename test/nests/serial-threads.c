/* An OpenMP runtime whose three threads run one after another, last first: a wrong order shows every time. */
#include <errno.h>

enum { THREADS = 3 };
static int thread;

int omp_get_thread_num(void) { return thread; }
int omp_get_num_threads(void) { return THREADS; }
int omp_get_max_threads(void) { return THREADS; }

void GOMP_parallel(void (*share)(void *), void *data, unsigned threads, unsigned flags) {
  int interrupted = thread;
  for (thread = THREADS - 1; thread >= 0; thread--) share(data);
  thread = interrupted;
  errno = EAGAIN;
}
