#pragma once

#include <span>

#include "jfr/process/recorded_process.hpp"
#include "jfr/stacks/interpreted_code.hpp"
#include "unwind/stack_sample.hpp"

namespace nfr::jfr {

// What a source has reported of the process's modules by the time that it hands over a capture.
enum class ModuleReports : uint8_t {
  // Nothing, so the modules on the stack are checked against the process.
  kNone,
  // Every mapping of code.
  kMappings,
  // What the loader lists. Other code is searched for.
  kLoaderList,
  // The loader's list was changing, so only the permanent modules are certain.
  kUnsettled
};

// A thread at one moment, as every source hands it over. Its registers and bytes are not trusted.
struct Capture {
  RecordedProcess& process;
  // 0 if the recorder does not know it by its own id.
  ThreadId thread = 0;
  Nanos time = 0;
  std::optional<StackSample> stack;
  ModuleReports reports = ModuleReports::kNone;
  // Leaf first.
  std::span<const Address> kernel_frames;
  // In an exec or an exit a thread has no stack of a program, so none is missing.
  bool is_between_programs = false;
  // The innermost frames are the agent's own, and are left out.
  bool starts_in_agent = false;
  // So are those that only pass an allocation on, as operator new does.
  bool starts_in_allocator = false;
  // The interpreter's frames at the same moment. Null from a source that cannot copy them.
  const Chain* chain = nullptr;
  bool is_waiting = false;
};

}  // namespace nfr::jfr
