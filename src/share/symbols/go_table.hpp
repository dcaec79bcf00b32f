#pragma once

#include <optional>

#include "symbols/elf_file.hpp"

namespace nfr {

// Whether Go's linker made the file or a part of it. Stripping does not hide that.
bool is_go_program(const ElfFile& file);

// The table of functions that Go's runtime keeps for itself (pclntab), as Go 1.18 and later write it.
// The bytes are untrusted and must outlive it. Addresses are the file's own.
class GoTable {
 public:
  struct Function {
    std::string_view name;
    Address start = 0;
    // A goroutine or thread begins with it.
    bool is_top_frame = false;
    // It sets the stack pointer in a way that the table does not describe.
    bool switches_stacks = false;
    ByteSpan record;
  };

  // Empty if the file has no table.
  explicit GoTable(const ElfFile& file);

  bool is_empty() const { return count_ == 0; }
  std::optional<Function> find(Address address) const;
  // How far the stack pointer has moved since the function was entered.
  std::optional<int32_t> stack_growth(const Function& function, Address address) const;
  // 0 if unknown, and in inlined code, whose lines are those of another function.
  int line(const Function& function, Address address) const;
  // Of the innermost code. Empty if unknown.
  std::string_view file(const Function& function, Address address) const;

 private:
  std::optional<int32_t> value_at(uint32_t table, Address distance) const;

  Address text_ = 0;
  size_t count_ = 0;
  size_t record_size_ = 0;
  unsigned instruction_unit_ = 0;
  ByteSpan names_;
  ByteSpan units_;
  ByteSpan files_;
  ByteSpan values_;
  ByteSpan functions_;
};

}  // namespace nfr
