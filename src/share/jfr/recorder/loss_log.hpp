#pragma once

#include "jfr/recorder/chunk_writer.hpp"

namespace nfr::jfr {

struct LossCounts {
  uint64_t bytes = 0;
  uint64_t samples = 0;
  // Of the program's own.
  uint64_t events = 0;
};

// Tells in the recording what it lacks: data that was dropped, and problems that are no loss by themselves.
class LossLog {
 public:
  LossLog(ChunkWriter& writer, const Settings& settings) : writer_(writer), settings_(settings) {}

  void write_loss(Nanos now, LossCounts lost, std::string_view reason);
  // For a loss whose event could not be stored, and will be written again.
  void take_back(LossCounts reported);
  const LossCounts& total() const { return total_; }

  // Only the file gets it.
  void write_notice(Nanos now, std::string_view text);
  // A notice that the user is also to be told, if it is among the first few.
  void write_problem(Nanos now, std::string problem);
  // The same for a limit that the recorder has met. It is kept however many problems there are.
  void write_shortage(Nanos now, std::string problem);
  const std::vector<std::string>& problems() const { return problems_; }
  // After each flush. The notices that a failed one has lost are written by the next call of write_unstored.
  void on_stored() { unstored_notices_.clear(); }
  void write_unstored(Nanos now);

 private:
  ChunkWriter& writer_;
  const Settings& settings_;
  LossCounts total_;
  std::vector<std::string> problems_;
  std::vector<std::string> unstored_notices_;
};

}  // namespace nfr::jfr
