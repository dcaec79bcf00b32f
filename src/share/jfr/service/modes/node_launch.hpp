#pragma once

// node names its generated code only if it is told to, in a file that it never removes.

#include "jfr/process/process_table.hpp"

namespace nfr::jfr {

// The command with the flags for that, if it runs node and the user has not given such flags. Its forks
// inherit them.
std::vector<std::string> with_names_for_node(const std::string& path, std::vector<std::string> arguments);

// Removes the files of the processes that have those flags, as each ends or when this does.
class NodeMapRemover final : public ProcessListener {
 public:
  explicit NodeMapRemover(ProcessTable& processes) : processes_(processes) { processes.add_listener(*this); }
  NodeMapRemover(const NodeMapRemover&) = delete;
  ~NodeMapRemover() override;

 private:
  void on_process_end(RecordedProcess& process, Nanos) override;

  ProcessTable& processes_;
};

}  // namespace nfr::jfr
