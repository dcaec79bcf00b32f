// Prints "ready" and its pid, then a line for each signal of a few kinds, until its input ends.

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void echo(int number) {
  const char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
  if (write(STDOUT_FILENO, line, sizeof line) < 0) _exit(1);
}

int main(void) {
  struct sigaction action = {.sa_handler = echo, .sa_flags = SA_RESTART};
  sigfillset(&action.sa_mask);
  const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGWINCH, SIGRTMIN};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) sigaction(numbers[i], &action, NULL);
  dprintf(STDOUT_FILENO, "ready %d\n", getpid());
  while (getchar() != EOF) {
  }
  return 0;
}
