#pragma once

#include "jfr/process/recorded_process.hpp"
#include "jfr/recorder/loss_log.hpp"

namespace nfr::jfr {

// Finds the interpreters among the processes' modules, and tells in the recording where their frames are
// missing.
class InterpreterRegistry {
 public:
  // It looks again only once the process's modules have changed. The result's module is null if it has none.
  const ProcessInterpreter& of(RecordedProcess& process);
  // Whether it is the interpreter's own function, in a recording that has the interpreted ones.
  bool hides(ModuleId module, std::string_view function) const;
  // For code without a module or a name.
  void note_unnamed_code(const RecordedProcess& process);

  // Before a chunk ends.
  void write_counts(Nanos now, ChunkWriter& writer, LossLog& losses);

 private:
  void tell_once(std::string problem, Nanos now, LossLog& losses);

  // Null for a module that is no interpreter.
  HashMap<ModuleId, std::shared_ptr<InterpreterModule>> modules_;
  std::set<std::string_view> advice_;
  std::set<std::string> told_;
};

}  // namespace nfr::jfr
