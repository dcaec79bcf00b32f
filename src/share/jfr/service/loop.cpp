#include "jfr/service/loop.hpp"

namespace nfr::jfr {

std::optional<os::ProgramEnd> run_loop(LoopWork& work, const LoopEnd& end, Clock& clock) {
  while (clock.now() < end.deadline && !(end.is_over && end.is_over())) {
    os::WaitSet waits;
    waits.wake_by(end.deadline);
    if (end.program != nullptr) waits.add(end.program->handle());
    work.add_waits(waits);
    clock.wait(waits);
    // Before the step, which would take an ended program for any other process, and lose its status.
    if (end.program != nullptr) {
      if (const std::optional<os::ProgramEnd> ended = end.program->attend()) return ended;
    }
    work.step(waits);
  }
  return std::nullopt;
}

}  // namespace nfr::jfr
