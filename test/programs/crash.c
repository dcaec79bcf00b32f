// crash FAULT main|thread HANDLER: dies in the way named, under a handler of its own or "none".

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

static const char* g_fault;
static const char* g_handler;
static sigjmp_buf g_recovery;
static char g_alternate_stack[1 << 16];
static volatile int g_zero;

static int is(const char* text, const char* other) { return strcmp(text, other) == 0; }

static void on_fault(int number, siginfo_t* info, void* context) {
  (void)context;
  stack_t stack;
  sigaltstack(NULL, &stack);
  dprintf(1, "signal %d, code %d, stack flags %d\n", number, info->si_code, stack.ss_flags);
  if (is(g_handler, "recover")) siglongjmp(g_recovery, 1);
  if (is(g_handler, "return")) return;
  signal(number, SIG_DFL);
  signal(SIGABRT, SIG_DFL);
  if (is(g_handler, "abort")) abort();
  raise(number);
}

FRAME static int overflow(int depth) {
  volatile char frame[256];
  frame[0] = (char)depth;
  return g_zero ? 0 : overflow(depth + 1) + frame[0];
}

FRAME static void commit_fault(void) {
  if (is(g_fault, "segv")) *(volatile int*)(size_t)(g_zero + 16) = 1;
  if (is(g_fault, "overflow")) overflow(0);
  if (is(g_fault, "null_call")) ((void (*)(void))(size_t)g_zero)();
  if (is(g_fault, "bus")) *(volatile char*)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("", 0), 0) = 1;
  if (is(g_fault, "abort")) abort();
#ifdef __x86_64__
  if (is(g_fault, "ill")) __asm__ volatile("ud2");
  if (is(g_fault, "fpe")) g_zero = 7 / g_zero;
#else
  // Division by zero does not trap everywhere.
  if (is(g_fault, "ill")) raise(SIGILL);
  if (is(g_fault, "fpe")) raise(SIGFPE);
#endif
}

FRAME static void* victim(void* name) {
  pthread_setname_np(pthread_self(), name);
  if (!is(g_handler, "none")) {
    sigaltstack(&(stack_t){.ss_sp = g_alternate_stack, .ss_size = sizeof g_alternate_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (is(g_handler, "return")) action.sa_flags |= (int)SA_RESETHAND;
    const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigaction(faults[i], &action, NULL);
  }
  if (sigsetjmp(g_recovery, 1) == 0) commit_fault();
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  g_fault = argv[1];
  g_handler = argv[3];
  pthread_t thread;
  if (is(argv[2], "main")) {
    victim(argv[2]);
  } else if (pthread_create(&thread, NULL, victim, argv[2]) == 0) {
    pthread_join(thread, NULL);
  }
  return 0;
}
