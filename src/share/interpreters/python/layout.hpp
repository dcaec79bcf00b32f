#pragma once

// Where CPython keeps what the walk needs, in a 64-bit build with the GIL.

#include <cstdint>

namespace nfr::interpreters::python {

struct Layout {
  // In _PyRuntime, an interpreter state and a thread state.
  uint16_t first_interpreter, next_interpreter, first_thread, next_thread, thread_handle;
  // In a thread state. In 3.11 and 3.12 it leads to a _PyCFrame, and that to the frame.
  uint16_t top_frame;
  // In a frame.
  uint16_t caller, code, position, entry_mark;
  // In a code object.
  uint16_t name, file, first_line, lines, bytecode;
  // Where the characters of an ASCII string begin.
  uint16_t ascii_text;
};

inline constexpr int kFirstMinor = 9;
// From this one on, _PyRuntime begins with a table of offsets, and the row says where in that table each
// stands.
inline constexpr int kFirstMinorWithTable = 13;
inline constexpr Layout kLayouts[] = {
    {32, 0, 8, 8, 176, 24, 24, 32, 104, 0, 112, 104, 40, 120, 0, 48},
    {32, 0, 8, 8, 176, 24, 24, 32, 96, 0, 112, 104, 40, 120, 0, 48},
    {40, 0, 16, 8, 152, 56, 48, 32, 56, 68, 128, 112, 72, 136, 184, 48},
    {40, 0, 72, 8, 136, 56, 8, 0, 56, 70, 128, 112, 68, 136, 192, 40},
    {40, 64, 72, 168, 192, 184, 232, 240, 248, 264, 296, 280, 312, 304, 344, 560},
    {40, 64, 72, 192, 216, 208, 256, 264, 272, 288, 336, 320, 352, 344, 384, 640},
    {40, 64, 72, 192, 240, 208, 320, 328, 336, 352, 400, 384, 416, 408, 448, 736},
};

// In that table.
inline constexpr uint64_t kTableCookie = 0x7970677562656478;
inline constexpr unsigned kIsFreeThreaded = 16;
// In a _PyCFrame of 3.11. In 3.12 the frame comes first.
inline constexpr unsigned kCFrameFrame = 8, kCFrameCaller = 16;
// The owners of a frame from this one on mean that it is an entry into the loop, and no function's.
inline constexpr uint8_t kFirstEntryOwner = 3;

// These are the same in all versions.
inline constexpr unsigned kObjectType = 8, kObjectSize = 16, kTypeName = 24, kStringState = 32,
                          kBytesText = 32;

}  // namespace nfr::interpreters::python
