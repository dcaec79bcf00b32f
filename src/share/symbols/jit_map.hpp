#pragma once

#include <map>
#include <optional>
#include <string>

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

 private:
  struct Code {
    Address end;
    std::string name;
  };

  void add_line(std::string_view line);

  std::map<Address, Code> code_;
  std::string unfinished_line_;
};

// The list that a process keeps of them, as it grows.
class JitMap {
 public:
  // Reads on first if it has not since `time`.
  std::string_view find(ProcessId process, Address address, Nanos time);

 private:
  std::optional<File> file_;
  Nanos next_read_ = 0;
  JitNames names_;
};

}  // namespace nfr
