#pragma once

#include <string>
#include <vector>

#include "runtime/ids.hpp"

namespace nfr {

// The kernel's functions. It lists them all and without sizes, so each reaches to the next symbol.
class KernelSymbols {
 public:
  // As os::open_kernel_symbol_list gives it. Where addresses are hidden they are all 0, and nothing has a
  // name.
  explicit KernelSymbols(std::string_view list);
  static KernelSymbols of_this_kernel();

  std::string_view find(Address address) const;

 private:
  struct Entry {
    Address start;
    // In names_; 0 for what is not a function.
    uint32_t name;
  };

  void add_lines(std::string_view list);
  void sort();

  std::vector<Entry> entries_;
  std::string names_{'\0'};
};

}  // namespace nfr
