// The kinds of inlined call that naming must tell apart.

extern "C" void consume(int);

namespace shapes {
[[gnu::always_inline]] inline void inner(int value) { consume(value * 3); }
}  // namespace shapes

// As glibc declares its internal aliases.
extern "C" inline void aliased(int value) asm("__GI_aliased");
extern "C" [[gnu::always_inline]] inline void aliased(int value) {
  shapes::inner(value);
  consume(1);
}

extern "C" void outer(int value) {
  aliased(value);
  consume(2);
}

// GCC splits off all but the test, for its caller's sake, and then inlines the rest back.
extern "C" [[gnu::visibility("hidden")]] void split(int value) {
  if (__builtin_expect(value == 0, 1)) return;
  consume(value);
  consume(value + 1);
  consume(value + 2);
  consume(value + 3);
}

extern "C" [[gnu::flatten]] void calls_split(int value) {
  split(value);
  consume(0);
}

// GCC inlines it into itself.
extern "C" [[gnu::visibility("hidden")]] inline void recursive(int value) {
  if (value > 0) recursive(value - 1);
  consume(value);
}

extern "C" void* address_of_recursive() { return reinterpret_cast<void*>(&recursive); }
