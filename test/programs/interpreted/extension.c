// Native code for scenes.py, which loads it by ctypes, and for scenes.rb. It needs no header of either.

#include <nfr.h>
#include <stdint.h>
#include <stdlib.h>

static void* volatile kept;
static int* volatile nowhere;

__attribute__((noinline)) void call_back(void (*callback)(void)) { callback(); }

void leak_blocks(void) {
  for (int count = 0; count < 1000; count++) kept = malloc(10000);
}

void commit_event(void) {
  const nfr_event_options options = {.flags = NFR_STACK_TRACE};
  nfr_commit(nfr_define_with("test.FromExtension", NULL, 0, &options), NFR_NOW, NULL);
}

void write_to_null(void) { *nowhere = 1; }

typedef uintptr_t RubyValue;
__attribute__((weak)) void rb_define_global_function(const char* name, RubyValue (*method)(RubyValue),
                                                     int arity);
__attribute__((weak)) RubyValue rb_yield(RubyValue value);

static void yield_false(void) { rb_yield(0); }

#define RUBY_METHOD(name, call)           \
  static RubyValue name(RubyValue self) { \
    call;                                 \
    return self;                          \
  }
RUBY_METHOD(call_block, call_back(yield_false))
RUBY_METHOD(leak, leak_blocks())
RUBY_METHOD(commit, commit_event())
RUBY_METHOD(crash, write_to_null())

// NOLINTNEXTLINE(readability-identifier-naming): Ruby prescribes it.
void Init_extension(void) {
  rb_define_global_function("call_back", call_block, 0);
  rb_define_global_function("leak_blocks", leak, 0);
  rb_define_global_function("commit_event", commit, 0);
  rb_define_global_function("write_to_null", crash, 0);
}
