// POSIX tells little of another process but that it exists.

#include "runtime/process/process.hpp"

#include <dlfcn.h>
#include <signal.h>

#include <cerrno>
#include <filesystem>

#include "runtime/process/program_search.hpp"

namespace nfr::os {
namespace {

// A process counts as running until its parent has waited for it. The recorder asks often enough that the id
// is hardly used again in between, but cannot rule that out.
class SignalWatch : public ExitWatch {
 public:
  explicit SignalWatch(ProcessId process) : id_(static_cast<pid_t>(process)) {}

  bool has_exited() const override {
    is_gone_ = is_gone_ || (kill(id_, 0) != 0 && errno == ESRCH);
    return is_gone_;
  }
  WaitHandle handle() const override { return kNoHandle; }
  ProgramEnd how_it_ended() const override { return {}; }

 private:
  pid_t id_;
  mutable bool is_gone_ = false;
};

}  // namespace

Result<std::unique_ptr<ExitWatch>> watch_exit(ProcessId process) {
  if (process <= 0) return Error{"there is no such process"};
  return std::make_unique<SignalWatch>(process);
}

int64_t id_from_inside(int64_t id) { return id; }
Result<ResidentSet> resident_set(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::vector<std::string>> arguments_of(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::vector<std::string>> initial_environment(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::vector<CodeMapping>> code_mappings(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
ByteSpan system_image() { return {}; }

// Some loaders know the program's path, and the others answer with its first argument.
Result<std::string> own_executable() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&own_executable), &self) == 0 || self.dli_fname == nullptr)
    return Error{"the loader does not say where nfr is"};
  const Result<std::string> path = find_program(self.dli_fname);
  if (!path) return Error{std::string(self.dli_fname) + ": " + path.error().message};
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(*path, error);
  if (error) return Error{*path + ": " + error.message()};
  return real.string();
}

}  // namespace nfr::os
