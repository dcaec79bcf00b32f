#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/host/wait.hpp"
#include "runtime/ids.hpp"
#include "runtime/program_end.hpp"
#include "utilities/bytes.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

struct ResidentSet {
  uint64_t size = 0;
  uint64_t peak = 0;
  // The part of `size` that comes from no file and no shared mapping.
  uint64_t anonymous = 0;
};

// Executable memory that comes from a file.
struct CodeMapping {
  Address start = 0;
  Address end = 0;
  uint64_t file_offset = 0;
  std::string path;
  // As file_number() gives it.
  uint64_t file_number = 0;
  uint64_t file_system = 0;

  bool operator==(const CodeMapping&) const = default;
};

// Tells when a process has ended. It is not misled when the id is used again.
class ExitWatch {
 public:
  virtual ~ExitWatch() = default;
  virtual bool has_exited() const = 0;
  // Ready once it has; kNoHandle where the caller has to keep asking.
  virtual WaitHandle handle() const = 0;
  // Once it has; as far as the system tells others than its parent.
  virtual ProgramEnd how_it_ended() const = 0;
};

Result<std::unique_ptr<ExitWatch>> watch_exit(ProcessId process);
// The id by which a process or thread knows itself, which in a container is another.
int64_t id_from_inside(int64_t id);
Result<ResidentSet> resident_set(ProcessId process);
Result<std::vector<std::string>> arguments_of(ProcessId process);
// NAME=VALUE, as the process received them.
Result<std::vector<std::string>> initial_environment(ProcessId process);
Result<std::vector<CodeMapping>> code_mappings(ProcessId process);

// The library that the system maps into every process and that has no file; empty if there is none.
ByteSpan system_image();

// The running nfr program.
Result<std::string> own_executable();

}  // namespace nfr::os
