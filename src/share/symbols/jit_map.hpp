#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "runtime/file.hpp"
#include "runtime/ids.hpp"
#include "utilities/time.hpp"

namespace nfr {

// The names of generated code, from lines of `START SIZE NAME` with the numbers in hexadecimal.
class JitNames {
 public:
  // The text may end in the middle of a line. A later line replaces what it overlaps.
  void append(std::string_view text);
  // Empty if no line covers the address.
  std::string_view find(Address address) const;
  // Whether it has had to forget the oldest names, since the last call.
  bool take_overflow() { return std::exchange(has_overflowed_, false); }

 private:
  struct Code {
    Address end;
    std::string name;
    uint64_t line = 0;
  };

  void add_line(std::string_view line);
  void forget_older_half();

  std::map<Address, Code> code_;
  std::string unfinished_line_;
  uint64_t lines_ = 0;
  // An estimate of what code_ takes.
  size_t bytes_ = 0;
  bool has_overflowed_ = false;
};

// The list that a process keeps of them, as it grows or is written anew.
class JitMap {
 public:
  // Reads on first if it has not since `time`. Empty while the reading lags, since a later line may replace
  // any name.
  std::string_view find(ProcessId process, Address address, Nanos time);
  bool take_overflow() { return names_.take_overflow(); }

 private:
  bool is_as_read();
  void read_on();

  std::optional<File> file_;
  Nanos next_read_ = 0;
  Nanos next_opening_ = 0;
  uint64_t offset_ = 0;
  // The first and the last bytes that were read. They show whether it is still the same list.
  std::string head_;
  std::string tail_;
  bool is_lagging_ = false;
  JitNames names_;
};

}  // namespace nfr
