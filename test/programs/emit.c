// emit SCENARIO [ARGUMENT...]: uses the C API for events in the way named.

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nfr.h"
#include "spin.h"

static char** g_arguments;
static nfr_event_type* g_numbered;

static long argument(int index) { return strtol(g_arguments[index], NULL, 10); }

static void define_numbered(void) {
  const nfr_field fields[] = {{"writer", NFR_INT64}, {"number", NFR_INT64}, {"text", NFR_STRING}};
  g_numbered = nfr_define("test.Numbered", fields, 3);
}

static void number(long writer, long value) {
  const nfr_value values[] = {nfr_int64(writer), nfr_int64(value), nfr_string("0123456789")};
  nfr_commit(g_numbered, NFR_NOW, values);
}

static nfr_event_type* define_text(const char* name, const char* field) {
  const nfr_field fields[] = {{field, NFR_STRING}};
  nfr_event_type* type = nfr_define(name, fields, 1);
  if (type == NULL) printf("%s\n", nfr_error());
  return type;
}

static void commit_text(const nfr_event_type* type, nfr_value text) { nfr_commit(type, NFR_NOW, &text); }

static void kinds(void) {
  const nfr_field fields[] = {{"least", NFR_INT64}, {"most", NFR_UINT64},      {"real", NFR_DOUBLE},
                              {"truth", NFR_BOOL},  {"text", NFR_STRING},      {"wait", NFR_DURATION},
                              {"size", NFR_BYTES},  {"share", NFR_PERCENTAGE}, {"place", NFR_ADDRESS}};
  const char* const labels[] = {"The Least", NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL};
  const nfr_event_options options = {
      .label = "All Kinds", .description = "Of each one", .category = "Tests/Kinds", .field_labels = labels};
  const nfr_event_type* type = nfr_define_with("test.Kinds", fields, 9, &options);
  const nfr_time start = nfr_begin(type);
  usleep(30000);
  const nfr_value values[] = {nfr_int64(-7),   nfr_uint64(UINT64_MAX - 1), nfr_double(2.5),
                              nfr_bool(4),     nfr_string("größe"),        nfr_duration(1500000),
                              nfr_bytes(4096), nfr_double(0.25),           nfr_uint64(0xabc0)};
  errno = EDOM;
  nfr_commit(type, start, values);
  if (errno != EDOM) abort();
  // After a flush, so in the middle of a chunk.
  usleep(1300000);
  commit_text(define_text("test.Late", "text"), nfr_string("late"));
}

static void names(void) {
  const char* const odd[] = {"my-app.1st..new", "class", "größe", "a b;c"};
  for (size_t i = 0; i < sizeof odd / sizeof *odd; i++)
    commit_text(define_text(odd[i], "the-field"), nfr_string(odd[i]));
  commit_text(define_text("test.Reserved", "duration"), nfr_string("kept"));
  commit_text(define_text("jdk.ExecutionSample", "text"), nfr_string("refused"));
  define_text("", "text");
  define_text("test.Unnamed", NULL);
  const nfr_event_type* once = define_text("test.Twice", "text");
  if (define_text("test.Twice", "text") != once) abort();
  define_text("test.Twice", "other");
  const nfr_field same[] = {{"a-b", NFR_INT64}, {"a_b", NFR_INT64}};
  if (nfr_define("test.Same", same, 2) == NULL) printf("%s\n", nfr_error());
  fflush(stdout);
  // Two processes can disagree without knowing.
  const pid_t child = fork();
  if (child != 0) wait(NULL);
  commit_text(define_text("test.Disputed", child == 0 ? "first" : "second"), nfr_string("either"));
}

static void strings(void) {
  const nfr_event_type* type = define_text("test.Text", "text");
  const size_t huge = 50 << 20;
  char* text = malloc(huge);
  for (size_t at = 0; at + 3 <= huge; at += 3) memcpy(text + at, "€", 3);  // NOLINT: no NUL is wanted.
  const nfr_value values[] = {nfr_string(NULL),        nfr_string(""),           nfr_string("a\xff\xc3z"),
                              nfr_string_n("a\0b", 3), nfr_string_n(text, huge), nfr_int64(16)};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) commit_text(type, values[i]);
  for (size_t length = 1; length < 20; length++)
    commit_text(type, nfr_string_n("abcdefghijklmnopqrs", length));
  nfr_commit(type, NFR_NOW, NULL);
  free(text);
}

static void* write_numbers(void* writer) {
  const long count = argument(1);
  const long rate = argument(2);
  struct timespec due;
  clock_gettime(CLOCK_MONOTONIC, &due);
  for (long next = 0; next < count; next++) {
    number((long)writer, next);
    if (rate == 0 || next % 1000 != 999) continue;
    due.tv_nsec += 1000 * (1000000000 / rate);
    due.tv_sec += due.tv_nsec / 1000000000;
    due.tv_nsec %= 1000000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
  }
  return NULL;
}

// THREADS EACH RATE: the rate is a thread's, and 0 is no limit.
static void threads(void) {
  define_numbered();
  while (!nfr_enabled(g_numbered)) usleep(1000);
  pthread_t all[64];
  for (long writer = 0; writer < argument(0); writer++)
    pthread_create(&all[writer], NULL, write_numbers, (void*)writer);
  for (long writer = 0; writer < argument(0); writer++) pthread_join(all[writer], NULL);
}

static void killed(void) {
  define_numbered();
  for (long next = 0; next < 1000; next++) number(0, next);
  raise(SIGKILL);
}

static void* write_once(void* value) {
  number(2, (long)value);
  return NULL;
}

// More threads come and go than there are blocks.
static void relatives(void) {
  define_numbered();
  number(0, 0);
  for (long child = 0; child < 20; child++) {
    if (fork() == 0) {
      number(1, child);
      _exit(0);
    }
    wait(NULL);
  }
  for (long each = 0; each < 10000; each++) {
    pthread_t thread;
    pthread_create(&thread, NULL, write_once, (void*)each);
    pthread_join(thread, NULL);
    if (each % 2000 == 1999) usleep(200000);
  }
  number(0, 1);
}

static void on_alarm(int signal) {
  static long count;
  number(1, count++);
  (void)signal;
  if (count == 500) setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  if (count == 500) g_arguments = NULL;
}

static void signals(void) {
  define_numbered();
  number(0, 0);
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
  long count = 1;
  while (*(char** volatile*)&g_arguments != NULL) number(0, count++);
  printf("%ld\n", count + 500);
}

// PLUGIN
static void unload(void) {
  for (int round = 0; round < 2; round++) {
    void* plugin = dlopen(g_arguments[0], RTLD_NOW);
    nfr_event_type* type = ((nfr_event_type * (*)(void)) dlsym(plugin, "emit_from_plugin"))();
    if (round == 1) nfr_set_periodic(type, 1, (nfr_callback)dlsym(plugin, "poll_plugin"), NULL);
    dlclose(plugin);
    printf("%s\n", dlopen(g_arguments[0], RTLD_NOW | RTLD_NOLOAD) == NULL ? "unloaded" : "kept");
    commit_text(type, nfr_string("after it"));
    nfr_poll();
  }
}

FRAME static void inner_step(const nfr_event_type* type, long milliseconds) {
  const nfr_time start = nfr_begin(type);
  if (milliseconds > 0) usleep((useconds_t)(1000 * milliseconds));
  if (nfr_enabled(type)) {
    const nfr_value value = nfr_int64(milliseconds);
    nfr_commit(type, start, &value);
  }
}

// Obeys lines: `MILLISECONDS COUNT` makes that many events of each of two types, and says which are on.
// `usdt` asks for a probe.
static void obey(void) {
  const nfr_field field = {"milliseconds", NFR_INT64};
  nfr_event_type* usual = nfr_define("app.Step", &field, 1);
  const nfr_event_type* rare =
      nfr_define_with("app.rare.Step", &field, 1, &(nfr_event_options){.flags = NFR_DISABLED});
  nfr_event_type* text = define_text("app.Text", "text");
  char line[100];
  while (fgets(line, sizeof line, stdin) != NULL) {
    if (strcmp(line, "usdt\n") == 0 && (nfr_add_usdt(usual) != NFR_OK || nfr_add_usdt(text) != NFR_OK))
      abort();
    if (strcmp(line, "text\n") == 0) commit_text(text, nfr_string_n("seen and not seen", 4));
    char* rest = NULL;
    const long milliseconds = strtol(line, &rest, 10);
    for (long left = strtol(rest, NULL, 10); left > 0; left--) {
      inner_step(usual, milliseconds);
      inner_step(rare, 0);
    }
    printf("%d %d\n", nfr_enabled(usual), nfr_enabled(rare));
    fflush(stdout);
  }
}

static void tick(nfr_event_type* type, void* count) {
  const nfr_value value = nfr_int64(++*(long*)count);
  nfr_commit(type, NFR_NOW, &value);
}

static void periodic(void) {
  const nfr_field field = {"count", NFR_INT64};
  long count = 0;
  nfr_set_periodic(nfr_define("app.Tick", &field, 1), 20000000, tick, &count);
  for (int round = 0; round < 3; round++) usleep((useconds_t)(nfr_poll() / 1000 + 100));
}

int main(int argc, char** argv) {
  nfr_init(&argc, argv);
  const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"kinds", kinds},   {"names", names},         {"strings", strings}, {"threads", threads},
                   {"killed", killed}, {"relatives", relatives}, {"signals", signals}, {"unload", unload},
                   {"obey", obey},     {"periodic", periodic}};
  g_arguments = argv + 2;
  for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    scenarios[i].run();
    return 0;
  }
  return 2;
}
