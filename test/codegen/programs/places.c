/* Runs a nest that needs scratch in one of the places that argv[1] names. Prints how many runs were right, and how many fast. */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <xmmintrin.h>

enum { N = 37, BYTES = 16384 };
static double a[N * N], b[N * N];
long optimised_runs;
static _Atomic long right;

__attribute__((noinline)) void ratios(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] / b[k * n + j];
}

static double *matrix(int protection) { return mmap(0, BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

static void *run(void *result) {
  double *c = result;
  errno = EINTR;
  ratios(N, c, a, b);
  right += c[0] == N / 2.0 && c[N * N - 1] == N / 2.0 && errno == EINTR;
  return 0;
}

/* A result that cannot be touched yet stops a run in the midst of the nest, where it does one of these. */
static void (*when_stopped)(void);
static void stopped(int signal, siginfo_t *info, void *context) {
  when_stopped();
  mprotect((void *)((long)info->si_addr & -4096), 4096, PROT_READ | PROT_WRITE);
}

static pthread_barrier_t all_inside;
static void wait_for_all(void) {
  static _Thread_local int has_waited;
  if (!has_waited++) pthread_barrier_wait(&all_inside);
}
static void run_another(void) {
  static int has_run;
  if (!has_run++) run(matrix(PROT_READ | PROT_WRITE));
}
static void run_another_with_no_memory(void) {
  static double c[N * N];
  static int has_run;
  setrlimit(RLIMIT_AS, &(struct rlimit){0, RLIM_INFINITY});
  if (!has_run++) run(c);
  setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
}
static sigjmp_buf outside;
static void jump_out(void) { siglongjmp(outside, 1); }

static void on_threads(int count) {
  pthread_t threads[count];
  pthread_barrier_init(&all_inside, 0, count), when_stopped = wait_for_all;
  for (int at = 0; at < count; at++) pthread_create(&threads[at], 0, run, matrix(PROT_NONE));
  for (int at = 0; at < count; at++) pthread_join(threads[at], 0);
}

/* One page of stack, above one that is closed. */
static void in_coroutine(void) {
  static ucontext_t caller, callee;
  char *stack = (char *)matrix(PROT_NONE) + 4096;
  mprotect(stack, 4096, PROT_READ | PROT_WRITE);
  getcontext(&callee);
  callee.uc_link = &caller, callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 4096};
  makecontext(&callee, (void (*)(void))run, 1, matrix(PROT_READ | PROT_WRITE));
  swapcontext(&caller, &callee);
}

static void after_jumps(void) {
  when_stopped = jump_out;
  for (volatile int round = 0; round <= 100; round++)
    if (!sigsetjmp(outside, 1)) run(matrix(round < 100 ? PROT_NONE : PROT_READ | PROT_WRITE));
}

/* Any system call but those that end the program kills it. */
static void in_sandbox(void) {
  static char buffer[BUFSIZ];
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_write, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 1, 0),
      BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  double *c = matrix(PROT_READ | PROT_WRITE);
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer), prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, rules}) == 0) run(c);
}

int main(int count, char **words) {
  for (int at = 0; at < N * N; at++) a[at] = 1, b[at] = 2;
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = stopped, .sa_flags = SA_SIGINFO}, 0);
  const char *place = words[1];
  if (!strcmp(place, "traps")) feenableexcept(FE_INVALID | FE_DIVBYZERO);
  if (!strcmp(place, "upward")) fesetround(FE_UPWARD);
  if (!strcmp(place, "flushing")) _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  if (!strcmp(place, "threads")) on_threads(atoi(words[2]));
  else if (!strcmp(place, "handler")) when_stopped = run_another, run(matrix(PROT_NONE));
  else if (!strcmp(place, "refused")) when_stopped = run_another_with_no_memory, run(matrix(PROT_NONE));
  else if (!strcmp(place, "sandbox")) in_sandbox();
  else if (!strcmp(place, "coroutine")) in_coroutine();
  else if (!strcmp(place, "jumps")) after_jumps();
  else run(matrix(PROT_READ | PROT_WRITE));
  printf("%ld right, %ld fast", right, optimised_runs);
}
