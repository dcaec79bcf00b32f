#pragma once

#include <optional>
#include <vector>

#include "runtime/host/program_database.hpp"
#include "symbols/object_file.hpp"

namespace nfr {

// An entry of .pdata: a function, or a part of one.
struct PeFunction {
  uint32_t start = 0;
  uint32_t end = 0;
  uint32_t unwind_info = 0;
};

// The record in .xdata that tells what a prologue does.
struct PeUnwindInfo {
  uint8_t version = 0;
  uint8_t prologue_size = 0;
  // In the numbering of x86's instructions.
  uint8_t frame_register = 0;
  // How far above the stack pointer the frame register is set.
  int32_t frame_offset = 0;
  // Two bytes a slot; the last step of the prologue comes first.
  ByteSpan steps;
  // The part whose whole prologue has run before this one's.
  std::optional<PeFunction> parent;
};

// What the linker has noted of the PDB file.
struct PeDatabaseLink {
  os::DatabaseIdentity identity;
  std::string_view path;
};

// A Windows program or library for x86_64. Addresses count from the start of the image. Its loaded segments
// are the headers, and then each section.
class PeFile final : public ObjectFile {
 public:
  // No chain of parts is longer, unless it is a loop.
  static constexpr int kMaxChain = 32;

  // Empty unless `bytes` starts with the headers of such a file, and this build has its word size and byte
  // order.
  static std::optional<PeFile> parse(ByteSpan bytes);

  std::optional<Address> bias_of_mapping(Address start, uint64_t file_offset) const override;
  bool has_head(ByteSpan head) const override;

  // The last entry that starts at or before `address`. A function that leaves the stack alone needs none.
  std::optional<PeFunction> function_before(Address address) const;
  std::optional<PeFunction> function_at(Address address) const;
  std::optional<PeUnwindInfo> unwind_info(const PeFunction& function) const;
  // The part with the function's entry point.
  PeFunction first_part(PeFunction function) const;

  // The directory of exports: its address and size.
  std::pair<uint32_t, uint32_t> exports() const { return exports_; }
  // The COFF symbols, which GNU tools leave in the file, and their long names.
  ByteSpan symbols() const { return symbols_; }
  ByteSpan symbol_names() const { return symbol_names_; }
  std::optional<PeDatabaseLink> database_link() const;

  static constexpr size_t kSymbolSize = 18;

 private:
  explicit PeFile(ByteSpan bytes) : ObjectFile(bytes) {}

  // The COFF header, with the time of linking.
  ByteSpan stamp_;
  ByteSpan section_table_;
  ByteSpan functions_;
  ByteSpan debug_entries_;
  std::pair<uint32_t, uint32_t> exports_;
  ByteSpan symbols_;
  ByteSpan symbol_names_;
};

}  // namespace nfr
