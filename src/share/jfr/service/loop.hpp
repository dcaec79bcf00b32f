#pragma once

// The recorder's one loop. Whatever records, be it `nfr record`, a service or `nfr top`, waits here.

#include <functional>
#include <optional>

#include "runtime/process/launcher.hpp"
#include "runtime/system_clock.hpp"

namespace nfr::jfr {

// What the loop drives. It has no thread, and never waits by itself.
class LoopWork {
 public:
  virtual ~LoopWork() = default;

  virtual void add_waits(os::WaitSet& waits) const = 0;
  // Does what is ready or due. It may be called when nothing is.
  virtual void step(const os::WaitSet& waits) = 0;
};

// The loop ends with whichever comes first.
struct LoopEnd {
  Nanos deadline = kForever;
  // Asked before each turn.
  std::function<bool()> is_over;
  // The loop also passes signals on to it.
  os::LaunchedProgram* program = nullptr;
};

// Says how the program has ended, if that is what ended the loop.
std::optional<os::ProgramEnd> run_loop(LoopWork& work, const LoopEnd& end, Clock& clock = system_clock());

}  // namespace nfr::jfr
