#pragma once

#include <map>
#include <string>
#include <utility>

#include "runtime/ids.hpp"
#include "utilities/time.hpp"

namespace nfr {

// The names of generated code, within bounded memory.
class JitNames {
 public:
  // It replaces what it overlaps. `time` is when, if that is known.
  void add(Address start, Address size, std::string_view name, Nanos time = 0);
  void move(Address from, Address to, Nanos time);
  // Lines of a perf map: `START SIZE NAME`, with the numbers in hexadecimal. The text may end within one.
  void append(std::string_view text);
  // Empty if nothing covers the address, or if what did at that time has been replaced since.
  std::string_view find(Address address, Nanos time = kForever) const;
  // Whether it has had to forget the oldest names, since the last call.
  bool take_overflow() { return std::exchange(has_overflowed_, false); }

 private:
  struct Code {
    Address end;
    std::string name;
    uint64_t order = 0;
    // When it replaced other code, or 0.
    Nanos since = 0;
  };

  void add_line(std::string_view line);
  void forget_older_half();

  std::map<Address, Code> code_;
  std::string unfinished_line_;
  uint64_t added_ = 0;
  // An estimate of what code_ takes.
  size_t bytes_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace nfr
