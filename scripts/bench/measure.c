/*
 * measure FILE PROGRAM [ARG...]
 *
 * Runs a program, and writes its wall time, its CPU time without its children's, and its peak memory to FILE as JSON.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double milliseconds(clockid_t clock) {
  struct timespec time;
  if (clock_gettime(clock, &time)) perror("measure"), _exit(125);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
  if (argc < 3) return fputs("usage: measure FILE PROGRAM [ARG...]\n", stderr), 125;
  double started = milliseconds(CLOCK_MONOTONIC);
  pid_t child = fork();
  if (child == 0) execvp(argv[2], argv + 2), perror(argv[2]), _exit(127);
  clockid_t own;
  siginfo_t ended;
  /* A process that has ended keeps its CPU clock until it is reaped. */
  if (clock_getcpuclockid(child, &own) || waitid(P_PID, child, &ended, WEXITED | WNOWAIT)) return 125;
  double wall = milliseconds(CLOCK_MONOTONIC) - started, cpu = milliseconds(own);
  struct rusage usage;
  int status;
  wait4(child, &status, 0, &usage);
  FILE *file = fopen(argv[1], "w");
  if (!file) return perror(argv[1]), 125;
  fprintf(file, "{\"wall\":%.3f,\"cpu\":%.3f,\"memory\":%.2f}\n", wall, cpu, usage.ru_maxrss / 1024.0);
  fclose(file);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
