#include "symbols/module.hpp"

#include "utilities/text.hpp"

namespace nfr {
namespace {

class ByteCopy : public os::MappedFile {
 public:
  explicit ByteCopy(ByteSpan bytes) : bytes_(bytes.begin(), bytes.end()) {}
  ByteSpan bytes() const override { return bytes_; }

 private:
  std::vector<uint8_t> bytes_;
};

// libz of libz.so.1.2.13, and libc of libc-2.28.so.
std::string_view stem_of_library(std::string_view name) {
  name = name.substr(0, name.find(".so"));
  const size_t dash = name.rfind('-');
  return dash != std::string_view::npos &&
                 name.find_first_not_of("0123456789.", dash + 1) == std::string_view::npos
             ? name.substr(0, dash)
             : name;
}

// The loader knows a library by a link, and the kernel by its file. Its own name suits both, unless the file
// has been given another on purpose.
std::string_view name_of_module(std::string_view path, const ElfFile& file) {
  const std::string_view own = base_name(file.library_name());
  return !own.empty() && stem_of_library(own) == stem_of_library(base_name(path)) ? own : base_name(path);
}

}  // namespace

Module::Module(ModuleId id, std::string path, std::unique_ptr<os::MappedFile> mapping, Files files)
    : id_(id),
      path_(std::move(path)),
      files_(std::move(files)),
      mapping_(std::move(mapping)),
      pe_(PeFile::parse(mapping_->bytes())),
      elf_(mapping_->bytes()),
      frame_table_(elf_),
      go_table_(elf_) {
  name_ = name_of_module(path_, elf_);
}

std::optional<CallSite> Module::call_before(Address address, Address bias) const {
  constexpr size_t kMaxKept = 10000;
  if (!file().is_code(address - 1)) return std::nullopt;
  if (calls_.size() > kMaxKept) calls_.clear();
  const auto [entry, is_new] = calls_.try_emplace({address, bias});
  if (is_new)
    entry.value() =
        pd_call_before(slice(file().bytes_at(address - kMaxCallSize), 0, kMaxCallSize), address + bias);
  return entry->second;
}

// Go's own table says the same as its .debug_frame, and more.
void Module::offer_debug_frames(const ElfFile& debug_file) const {
  if (has_offered_debug_frames_ || !go_table_.is_empty()) return;
  offered_debug_frames_ = DebugFrameTable::read(debug_file, elf_);
  has_offered_debug_frames_ = offered_debug_frames_ != nullptr;
}

const DebugFrameTable* Module::debug_frames() const {
  if (!own_debug_frames_)
    own_debug_frames_ = go_table_.is_empty() ? DebugFrameTable::read(elf_, elf_) : nullptr;
  if (*own_debug_frames_ != nullptr) return own_debug_frames_->get();
  return has_offered_debug_frames_ ? offered_debug_frames_.get() : nullptr;
}

std::optional<FrameEntry> Module::frame_entry(Address address) const {
  if (std::optional<FrameEntry> entry = frame_table_.find(address)) return entry;
  const DebugFrameTable* table = debug_frames();
  return table != nullptr ? table->find(address) : std::nullopt;
}

const SymbolTable& Module::own_symbols() const {
  if (!own_symbols_) own_symbols_.emplace(std::vector{&elf_});
  return *own_symbols_;
}

std::optional<std::pair<Address, Address>> Module::own_symbol_extent(Address address) const {
  return own_symbols().extent(address);
}

std::string_view Module::own_symbol_at(Address address) const {
  const std::optional<FrameEntry> entry = frame_table_.find(address);
  return own_symbols().find(address, entry ? std::optional(entry->start) : std::nullopt);
}

void Module::offer_files(const Files& files) {
  if (files_->is_gone() && !files->is_gone()) files_ = files;
}

void Module::release_caches() {
  calls_ = decltype(calls_)();
  own_symbols_.reset();
  own_debug_frames_.reset();
  mapping_->release_memory();
}

std::unique_ptr<os::MappedFile> copy_as_file(ByteSpan bytes) { return std::make_unique<ByteCopy>(bytes); }

}  // namespace nfr
