#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "symbols/elf_file.hpp"

namespace nfr {

// One function's entry in .eh_frame or .debug_frame, with what it shares with others.
struct FrameEntry {
  Address start = 0;
  Address end = 0;
  uint64_t code_alignment = 0;
  int64_t data_alignment = 0;
  uint64_t return_address_column = 0;
  // The function is the system's return from a signal handler.
  bool is_signal_frame = false;
  ByteSpan cie_instructions;
  ByteSpan instructions;
};

// Finds entries in .eh_frame. Stripping leaves them, so they also tell where unnamed functions start.
// Any thread may use it.
class FrameTable {
 public:
  // The linker's sorted table: pairs of 32-bit offsets from `base`, to a function and to its entry.
  struct Index {
    Address base = 0;
    Address address = 0;
    ByteSpan pairs;
  };

  explicit FrameTable(const ElfFile& file);

  std::optional<FrameEntry> find(Address address) const;
  // Without pairs if the file has none, as a static program may not.
  const Index& index() const { return index_; }

 private:
  std::optional<FrameEntry> parse(Address entry) const;
  std::optional<Address> search_index(Address address) const;
  std::optional<Address> search_section(Address address) const;

  const ElfFile& file_;
  Index index_;
  // Function and entry, sorted. Built on first use when there is no index.
  mutable std::mutex scan_mutex_;
  mutable std::optional<std::vector<std::pair<Address, Address>>> scanned_;
};

// Finds entries in .debug_frame, which code that is built without unwind tables has among its debug data.
// It keeps a copy of the section, and never changes.
class DebugFrameTable {
 public:
  // `file` is the module or its debug file. Null if it has no such section, or one that is too large.
  static std::unique_ptr<const DebugFrameTable> read(const ElfFile& file, const ElfFile& module);

  DebugFrameTable(std::vector<uint8_t> section, const ElfFile& module);

  std::optional<FrameEntry> find(Address address) const;

 private:
  static constexpr size_t kMaxSize = 64 << 20;

  std::optional<FrameEntry> parse(size_t offset) const;

  std::vector<uint8_t> section_;
  // Function and entry, sorted.
  std::vector<std::pair<Address, size_t>> entries_;
};

}  // namespace nfr
