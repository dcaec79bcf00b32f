#pragma once

// A function that keeps its frame and its name.
#if __has_attribute(noipa)
#define FRAME __attribute__((noipa))
#else
#define FRAME __attribute__((noinline, used))
#endif
