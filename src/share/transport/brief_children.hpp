#pragma once

// A process that starts hundreds of children a second, each too short for a sample, would spend half of its
// time on their agents. So the recorder names the kinds of children that have always been that brief, and the
// agent leaves those out.

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace nfr {

// A kind of child: a fork that is going to run another program, or a program by its name. 0 is none.
using ChildKind = uint32_t;
inline constexpr ChildKind kForkBeforeExec = 1;

constexpr ChildKind kind_of_program(const char* path) {
  uint32_t hash = 0;
  for (; *path != '\0'; path++)
    hash = *path == '/' ? 0 : (hash ^ static_cast<uint8_t>(*path)) * 0x01000193 + 1;
  return hash | 2;
}

struct BriefChildren {
  static constexpr size_t kMaxKinds = 15;

  // From the recorder.
  std::atomic<ChildKind> kinds[kMaxKinds];
  // How many the agent has left out so far.
  std::atomic<uint32_t> left_out;
};

}  // namespace nfr
