#pragma once

#include <optional>

#include "runtime/file.hpp"
#include "symbols/jit_dump.hpp"

namespace nfr {

// What a process tells profilers of its generated code: a perf map, as it grows or is written anew, and a
// jitdump file.
class JitMap {
 public:
  explicit JitMap(ProcessId process) : process_(process) {}

  // Reads on first if it has not since `time`. Empty while the reading lags, since a later entry may replace
  // any name.
  std::string_view find(Address address, Nanos time);
  void read_again();
  // Runtimes write that through a buffer, so a name may come long after its code has run.
  bool has_dump() const { return dump_.has_value(); }
  bool has_names() const { return map_ || dump_; }
  bool take_overflow() { return map_names_.take_overflow() || dump_names_.take_overflow(); }

 private:
  void open_files(Nanos now);
  bool is_map_as_read();
  void read_map();

  const ProcessId process_;
  Nanos last_read_ = 0;

  std::optional<File> map_;
  Nanos next_map_opening_ = 0;
  uint64_t offset_ = 0;
  // The first and the last bytes that were read. They show whether it is still the same list.
  std::string head_;
  std::string tail_;
  bool is_map_lagging_ = false;
  JitNames map_names_;

  std::optional<File> dump_;
  Nanos next_dump_opening_ = 0;
  int dump_openings_ = 0;
  JitDumpReader dump_reader_;
  bool is_dump_lagging_ = false;
  JitNames dump_names_;
};

}  // namespace nfr
