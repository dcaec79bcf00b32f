#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "runtime/cpu/call_site.hpp"
#include "runtime/host/mapped_file.hpp"
#include "runtime/process/process_files.hpp"
#include "symbols/frame_table.hpp"
#include "symbols/go_table.hpp"
#include "symbols/pe_file.hpp"
#include "symbols/symbol_table.hpp"
#include "utilities/hash_map.hpp"

namespace nfr {

// Never used for another module, so caches may outlive the one that has it.
using ModuleId = uint64_t;

// A program or library, with what unwinding needs. Of the debug data it reads only .debug_frame: the
// rest, and debug files, are for ModuleNames. Addresses are the file's own.
class Module {
 public:
  using Files = std::shared_ptr<const os::ProcessFiles>;

  Module(ModuleId id, std::string path, std::unique_ptr<os::MappedFile> mapping,
         Files files = std::make_shared<os::ProcessFiles>());
  Module(const Module&) = delete;

  ModuleId id() const { return id_; }
  const std::string& path() const { return path_; }
  const std::string& name() const { return name_; }
  const ObjectFile& file() const { return pe_ ? static_cast<const ObjectFile&>(*pe_) : elf_; }
  // Empty for a file of another format.
  const ElfFile& elf() const { return elf_; }
  // Null for a file of another format.
  const PeFile* pe() const { return pe_ ? &*pe_ : nullptr; }
  const FrameTable& frame_table() const { return frame_table_; }
  const GoTable& go_table() const { return go_table_; }
  // For the thread that reads debug files, which must not hold up the unwinding. The first table is kept.
  void offer_debug_frames(const ElfFile& debug_file) const;

  // Any thread may use the above. The rest is for the one that unwinds.

  // The call that ends at `address`, if one does, as it is when the module lies at `bias`.
  std::optional<CallSite> call_before(Address address, Address bias) const;
  // From the file itself, or from its debug file once that has been offered. Null if there is none.
  const DebugFrameTable* debug_frames() const;
  // From .eh_frame, or else from .debug_frame.
  std::optional<FrameEntry> frame_entry(Address address) const;
  // The start and end of the file's own symbol that holds `address`.
  std::optional<std::pair<Address, Address>> own_symbol_extent(Address address) const;
  // From the file's own symbols, mangled. Empty if there is none.
  std::string_view own_symbol_at(Address address) const;
  // The way to its debug files.
  const Files& files() const { return files_; }
  // A process that lives may reach debug files that the first to map the module, which was gone, could not.
  void offer_files(const Files& files);
  void release_caches();

 private:
  const SymbolTable& own_symbols() const;

  ModuleId id_;
  std::string path_;
  std::string name_;
  Files files_;
  std::unique_ptr<os::MappedFile> mapping_;
  std::optional<PeFile> pe_;
  ElfFile elf_;
  FrameTable frame_table_;
  GoTable go_table_;
  mutable std::optional<std::unique_ptr<const DebugFrameTable>> own_debug_frames_;
  // The thread that unwinds reads the first only once the second is set.
  mutable std::unique_ptr<const DebugFrameTable> offered_debug_frames_;
  mutable std::atomic<bool> has_offered_debug_frames_ = false;
  mutable std::optional<SymbolTable> own_symbols_;
  // Decoding takes microseconds, and a stack without unwind data asks for each of its frames.
  mutable HashMap<std::pair<uint64_t, uint64_t>, std::optional<CallSite>> calls_;
};

// For a module without a file: the system's image, or the head of a module that cannot be found.
std::unique_ptr<os::MappedFile> copy_as_file(ByteSpan bytes);

}  // namespace nfr
