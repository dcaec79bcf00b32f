#pragma once

#include <memory>
#include <optional>
#include <string>

#include "symbols/elf_file.hpp"
#include "utilities/result.hpp"

namespace nfr::report {

class Disassembler {
 public:
  struct Instruction {
    size_t size = 0;
    std::string mnemonic;
    std::string operands;
  };

  // For the file's processor. Comes with the feature capstone.
  static Result<std::unique_ptr<Disassembler>> open(const ElfFile& file);
  virtual ~Disassembler() = default;

  // The first instruction of `code`, if that is one.
  virtual std::optional<Instruction> decode(ByteSpan code, uint64_t address) = 0;
};

}  // namespace nfr::report
