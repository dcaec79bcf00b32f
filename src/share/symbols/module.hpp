#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/cpu/call_site.hpp"
#include "runtime/host/mapped_file.hpp"
#include "symbols/debug_info.hpp"
#include "symbols/debug_places.hpp"
#include "symbols/demangle.hpp"
#include "symbols/frame_table.hpp"
#include "symbols/go_table.hpp"
#include "symbols/pe_file.hpp"
#include "utilities/hash_map.hpp"

namespace nfr {

struct SourceFrame {
  FunctionName function;
  // 0 if unknown.
  int line = 0;
  bool inlined = false;
};

// A program or library. What naming needs is read on first use. Addresses are the file's own.
class Module {
 public:
  // `id` is never used for another module, so caches may outlive this one.
  Module(uint64_t id, std::string path, std::unique_ptr<os::MappedFile> file, DebugPlaces debug_places = {});
  Module(const Module&) = delete;
  ~Module();

  uint64_t id() const { return id_; }
  const std::string& path() const { return path_; }
  const std::string& name() const { return name_; }
  // Of a PE file, just the layout.
  const ElfFile& elf() const { return elf_; }
  // Null for an ELF file.
  const PeFile* pe() const { return pe_ ? &*pe_ : nullptr; }
  const FrameTable& frame_table() const { return frame_table_; }
  const GoTable& go_table() const { return go_table_; }

  // The calls inlined at `address`, innermost first, then the function that holds it. Code outside every
  // symbol is named MODULE+0xSTART, after the start of its function if the frame table knows it.
  std::vector<SourceFrame> describe(Address address) const;

  SourceLine source_line(Address address) const;
  // The start and end of the piece of a function that holds `address`.
  std::optional<std::pair<Address, Address>> extent(Address address) const;

  // The call that ends at `address`, if one does, as it is when the module lies at `bias`.
  std::optional<CallSite> call_before(Address address, Address bias) const;
  // A process that lives may reach debug files that the first to map the module, which was gone, could not.
  void offer_files(const std::shared_ptr<const os::ProcessFiles>& files);
  // Frees what naming has read. It is read again when needed.
  void release_names();

 private:
  struct Names;

  Names& names() const;
  std::vector<SourceFrame> describe_go(const GoTable::Function& function, Address address) const;

  uint64_t id_;
  std::string path_;
  std::string name_;
  DebugPlaces debug_places_;
  std::unique_ptr<os::MappedFile> file_;
  std::optional<PeFile> pe_;
  ElfFile elf_;
  FrameTable frame_table_;
  GoTable go_table_;
  mutable std::unique_ptr<Names> names_;
  // Decoding takes microseconds, and a stack without unwind data asks for each of its frames.
  mutable HashMap<std::pair<uint64_t, uint64_t>, std::optional<CallSite>> calls_;
};

// For a module without a file: the system's image, or the head of a module that cannot be found.
std::unique_ptr<os::MappedFile> copy_as_file(ByteSpan bytes);

}  // namespace nfr
