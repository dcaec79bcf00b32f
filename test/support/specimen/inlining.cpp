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

// GCC inlines it into itself.
extern "C" [[gnu::visibility("hidden")]] inline void recursive(int value) {
  if (value > 0) recursive(value - 1);
  consume(value);
}

extern "C" void* address_of_recursive() { return reinterpret_cast<void*>(&recursive); }
