#pragma once

#include "jfr/process/process_table.hpp"
#include "utilities/unsampled_program.hpp"

namespace nfr::jfr {

// Says which programs have used the CPU time that has no samples. It goes by what the table knows of each
// process's time, so it has to listen after whoever reads that.
class UnsampledAccount final : public ProcessListener {
 public:
  explicit UnsampledAccount(ProcessTable& processes) : processes_(processes) {
    processes.add_listener(*this);
  }
  UnsampledAccount(const UnsampledAccount&) = delete;

  // Divides `total`, all that has had no sample since the last call, largest first. A last part without a
  // name holds what cannot be traced.
  std::vector<UnsampledProgram> divide(Nanos total, Nanos interval);
  // A process has run that program, and may have ended before anyone could read its time.
  void count_unmeasured(const std::string& program, int64_t runs = 1) { debt_of(program).unmeasured += runs; }
  // What is read of its time from now on is the next program's, which may not be known for a while.
  void before_exec(RecordedProcess& process);
  // What has been used so far does not count.
  void restart() { divide(0, 0); }

 private:
  struct Settled {
    std::string program;
    Nanos cpu = 0;
    Nanos sampled = 0;
    bool is_in_exec = false;
  };

  // A sum of signed terms, since a short process has too many samples as often as too few.
  struct Debt {
    Nanos cpu = 0;
    std::string cause;
    // Of the ended processes among them.
    int64_t processes = 0;
    Nanos cpu_of_ended = 0;
    int64_t unmeasured = 0;
  };

  void on_program_start(RecordedProcess& process, Nanos time) override;
  void on_process_end(RecordedProcess& process, Nanos time) override;
  Debt& debt_of(const std::string& program);
  Debt& settle(RecordedProcess& process);
  UnsampledProgram untraced(Nanos cpu, Nanos interval) const;

  ProcessTable& processes_;
  std::map<ProcessId, Settled> settled_;
  std::map<std::string, Debt> debts_;
};

}  // namespace nfr::jfr
