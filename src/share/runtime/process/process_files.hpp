#pragma once

#include <functional>
#include <memory>
#include <string>

#include "runtime/process/process.hpp"

namespace nfr::os {

// The way to every file that a recorded process names. A recorder with more rights than the process must not
// be led to one that the process could neither read nor has mapped. This class itself takes paths as they
// are.
class ProcessFiles {
 public:
  // Gets a path under which the recorder can open the file, during the call. True ends the search.
  using Accept = std::function<bool(const std::string& location)>;

  explicit ProcessFiles(ProcessId process = 0) : process_(process) {}
  virtual ~ProcessFiles() = default;
  ProcessId process() const { return process_; }

  // Each is true if a location was accepted. Any may lead to another file than is meant, so the caller checks
  // what it finds.
  virtual bool offer(const std::string& path, const Accept& accept) const { return accept(path); }
  virtual bool offer_mapping(const CodeMapping& mapping, const Accept& accept) const {
    return accept(mapping.path);
  }
  // For a file that the process says it has mapped from `code` up.
  virtual bool offer_module(const std::string& path, Address /*code*/, const Accept& accept) const {
    return accept(path);
  }

  // It has the administrator's rights, and may yet give them up.
  virtual bool is_privileged() const { return false; }
  // If so, its rights are only the last that were known.
  virtual bool is_gone() const { return false; }

 private:
  ProcessId process_;
};

// As of now, but never with more rights than `earlier`. One that is gone keeps those, or has every user's.
std::shared_ptr<const ProcessFiles> files_of(ProcessId process, const ProcessFiles* earlier = nullptr);

}  // namespace nfr::os
