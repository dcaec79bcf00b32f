// Usage: restarts poll|bpf
// Makes a long system call that begins again from nothing whenever it is interrupted, and then works.
// The status is 77 if this machine does not allow the call, and SIGXCPU ends it if the call never does.

#include <linux/bpf.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spin.h"

enum { kUnavailable = 77 };

// It asks each descriptor, and only then looks for a signal.
FRAME static int poll_many(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max < 200000 ? limit.rlim_max : 200000;
  int ends[2];
  if (limit.rlim_cur < 16000 || setrlimit(RLIMIT_NOFILE, &limit) != 0 || pipe(ends) != 0) return kUnavailable;
  struct pollfd* polled = calloc(limit.rlim_cur, sizeof *polled);
  for (rlim_t i = 0; i < limit.rlim_cur; i++) polled[i] = (struct pollfd){ends[0], POLLIN, 0};
  int failed = 0;
  for (int round = 0; round < 20; round++) failed |= poll(polled, limit.rlim_cur, 1) != 0;
  free(polled);
  return failed;
}

// The kernel runs a filter that is attached to nothing, over and over.
FRAME static int run_filter(void) {
  const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
  union bpf_attr request;
  memset(&request, 0, sizeof request);
  request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
  request.insn_cnt = 2;
  request.insns = (uintptr_t)code;
  request.license = (uintptr_t) "";
  const long filter = syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
  if (filter < 0) return kUnavailable;
  static char packet[64];
  memset(&request, 0, sizeof request);
  request.test.prog_fd = (uint32_t)filter;
  request.test.data_in = (uintptr_t)packet;
  request.test.data_size_in = sizeof packet;
  request.test.repeat = 10000000;
  return syscall(SYS_bpf, BPF_PROG_TEST_RUN, &request, sizeof request) == 0 ? 0 : kUnavailable;
}

FRAME static void afterwards(void) { spin(0.3); }

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  setrlimit(RLIMIT_CPU, &(struct rlimit){10, 11});
  spin(0.05);
  const int status = strcmp(argv[1], "poll") == 0 ? poll_many() : run_filter();
  if (status == 0) afterwards();
  print_usage();
  return status;
}
