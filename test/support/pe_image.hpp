#pragma once

// Makes small PE files, so that their parsers are tested on every machine.

#include <bit>
#include <initializer_list>

#include "symbols/module.hpp"

namespace nfr::test {

inline constexpr bool kReadsPeFiles = elf::kIs64Bit && std::endian::native == std::endian::little;

// Its code is in a section at kCode and all else in one at kData. Both lie in the file at their addresses.
class PeImage {
 public:
  using Bytes = std::initializer_list<uint8_t>;
  static constexpr uint32_t kCode = 0x200;
  static constexpr uint32_t kData = 0x400;

  // Without an entry in .pdata. Returns its address.
  uint32_t add_code(Bytes code) {
    const auto start = static_cast<uint32_t>(kCode + code_.size());
    code_.append(code.begin(), code.end());
    code_.resize(align_up(code_.size(), 16), '\xcc');
    return start;
  }

  PeFunction add_function(Bytes code, Bytes unwind_info, std::optional<PeFunction> parent = std::nullopt) {
    const uint32_t start = add_code(code);
    const PeFunction function{start, static_cast<uint32_t>(start + code.size()),
                              add_data({unwind_info.begin(), unwind_info.end()})};
    if (parent) put(data_, *parent);
    put(functions_, function);
    return function;
  }

  void add_symbol(std::string name, uint32_t address) {
    if (name.size() > 8) {
      put(symbols_, uint32_t{0}, static_cast<uint32_t>(4 + long_names_.size()));
      long_names_ += name + '\0';
    } else {
      symbols_ += name.append(8 - name.size(), '\0');
    }
    put(symbols_, address - kCode, uint16_t{1}, uint16_t{0x20}, uint8_t{2}, uint8_t{0});
  }

  void add_export(const std::string& name, uint32_t address) {
    put(export_indexes_, static_cast<uint16_t>(exports_.size() / 4));
    put(export_names_, add_data(name + '\0'));
    put(exports_, address);
  }

  // Only once.
  std::vector<uint8_t> finish() {
    const auto count = static_cast<uint32_t>(exports_.size() / 4);
    std::string directory(20, '\0');
    put(directory, count, count, add_data(exports_), add_data(export_names_), add_data(export_indexes_));
    const uint32_t exports = add_data(directory);
    const uint32_t functions = add_data(functions_);

    std::string file = "MZ";
    file.resize(0x3c);
    put(file, 0x40U, 0x4550U, uint16_t{0x8664}, uint16_t{2}, 0x12345678U, kData + size_of(data_),
        size_of(symbols_) / 18, uint16_t{144}, uint16_t{0}, uint16_t{0x20b});
    file.append(58, '\0');
    put(file, kCode);
    file.append(44, '\0');
    put(file, 4U, exports, size_of(directory), 0U, 0U, 0U, 0U, functions, size_of(functions_));
    put(file, ".text\0\0", size_of(code_), kCode, size_of(code_), kCode, 0U, 0U, 0U, 0x6000'0020U);
    put(file, ".rdata\0", size_of(data_), kData, size_of(data_), kData, 0U, 0U, 0U, 0x4000'0040U);
    file.resize(kCode);
    (file += code_).resize(kData);
    put(file += data_ + symbols_, 4 + size_of(long_names_));
    file += long_names_;
    return {file.begin(), file.end()};
  }

 private:
  template <typename... Values>
  static void put(std::string& bytes, const Values&... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  }

  static uint32_t size_of(const std::string& bytes) { return static_cast<uint32_t>(bytes.size()); }

  uint32_t add_data(const std::string& bytes) {
    const uint32_t address = kData + size_of(data_);
    data_ += bytes;
    data_.resize(align_up(data_.size(), 4));
    return address;
  }

  std::string code_, data_, functions_, symbols_, long_names_, exports_, export_names_, export_indexes_;
};

// One function of each kind that the unwinder tells apart.
struct PeSpecimen {
  PeSpecimen() {
    PeImage image;
    leaf = image.add_code({0x89, 0xc8, 0xc3});
    // push rbp; push r12; sub rsp, 40; call [rax+0x5d]; add rsp, 40; pop r12; pop rbp; ret
    plain = image.add_function({0x55, 0x41, 0x54, 0x48, 0x83, 0xec, 40, 0xff, 0x50, 0x5d, 0x48, 0x83, 0xc4,
                                40, 0x41, 0x5c, 0x5d, 0xc3},
                               {1, 7, 3, 0, 7, 0x42, 3, 0xc0, 1, 0x50});
    // push rbp; sub rsp, 256; lea rbp, [rsp+32]; nop; jmp rax; pop rbp; jmp leaf
    framed = image.add_function(
        {0x55, 0x48, 0x81, 0xec, 0, 1, 0, 0, 0x48, 0x8d, 0x6c, 0x24, 32, 0x90, 0xff, 0xe0, 0x5d, 0xeb, 0xbd},
        {1, 13, 4, 0x25, 13, 0x03, 8, 0x01, 32, 0, 1, 0x50});
    // sub rsp, 56; jmp part; jmp leaf
    whole = image.add_function({0x48, 0x83, 0xec, 56, 0xeb, 10, 0xeb, 0xa8}, {1, 4, 1, 0, 4, 0x62});
    // mov [rsp+32], rbp; nop; jmp back
    part = image.add_function({0x48, 0x89, 0x6c, 0x24, 32, 0x90, 0xeb, 0xee}, {0x21, 5, 2, 0, 5, 0x54, 4, 0},
                              whole);
    // An interrupt's frame.
    interrupted = image.add_function({0x90, 0x90}, {1, 0, 1, 0, 0, 0x0a});
    // push rcx; push rax; cmp rax, 4096; pop rax; pop rcx; ret
    probe = image.add_code({0x51, 0x50, 0x48, 0x3d, 0, 0x10, 0, 0, 0x58, 0x59, 0xc3});
    hidden = image.add_code({0x90, 0xc3});
    image.add_symbol("leaf", leaf);
    image.add_symbol("exactly8", plain.start);
    image.add_symbol("a_name_in_the_table", whole.start);
    image.add_export("alias", plain.start);
    image.add_export("exported", framed.start);
    image.add_export("probe", probe);
    bytes = image.finish();
  }

  uint32_t leaf, probe, hidden;
  PeFunction plain, framed, whole, part, interrupted;
  std::vector<uint8_t> bytes;
};

inline std::shared_ptr<const Module> pe_module(ByteSpan bytes, uint64_t id = 1) {
  return std::make_shared<Module>(id, "C:/specimen.dll", copy_as_file(bytes));
}

}  // namespace nfr::test
