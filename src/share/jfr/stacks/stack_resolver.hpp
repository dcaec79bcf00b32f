#pragma once

#include "jfr/process/process_table.hpp"
#include "jfr/stacks/capture.hpp"
#include "jfr/stacks/interpreter_registry.hpp"
#include "jfr/stacks/splice.hpp"
#include "jfr/stacks/stack_table.hpp"
#include "unwind/walker.hpp"

namespace nfr::jfr {

// The one way from a capture to a stack: it unwinds by the modules of that moment, joins the kernel's and an
// interpreter's frames to the program's, and interns the result. It reads no debug data, so a ring may be
// drained through it.
class StackResolver {
 public:
  StackResolver(ProcessTable& processes, ModuleCache& modules, StackTable& stacks)
      : processes_(processes), modules_(modules), stacks_(stacks) {}

  // The most frames that are unwound.
  void set_depth(size_t frames) { depth_ = frames; }
  void release_caches() { walker_.start_afresh(); }
  // Whether names of generated code have been dropped for lack of room.
  bool has_dropped_names() const { return has_dropped_names_; }

  InterpreterRegistry& interpreters() { return interpreters_; }

  StackId resolve(const Capture& capture);
  // For time whose stack cannot be seen: the label, below the root if that is known.
  StackId placeholder(std::string_view label, const ThreadRoot& root = {});

 private:
  const Walk& unwind(const Capture& capture);
  const Walk& unwind_by_loader_list(const Capture& capture);
  const Walk& unwind_checked(const Capture& capture);
  const Walk& walk(const Capture& capture, const ModuleMap& modules);
  std::vector<SplicedPiece> splice_chain(const Capture& capture, const Walk& walk);
  void add_frame(const Capture& capture, const WalkedFrame& frame, bool guessed);

  ProcessTable& processes_;
  ModuleCache& modules_;
  StackTable& stacks_;
  InterpreterRegistry interpreters_;
  Walker walker_;
  size_t depth_ = 1;
  bool has_dropped_names_ = false;
};

}  // namespace nfr::jfr
