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

}  // namespace

Module::Module(ModuleId id, std::string path, std::unique_ptr<os::MappedFile> mapping, Files files)
    : id_(id),
      path_(std::move(path)),
      name_(base_name(path_)),
      files_(std::move(files)),
      mapping_(std::move(mapping)),
      pe_(PeFile::parse(mapping_->bytes())),
      elf_(mapping_->bytes()),
      frame_table_(elf_),
      go_table_(elf_) {}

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

std::string_view Module::own_symbol_at(Address address) const {
  if (!own_symbols_) own_symbols_.emplace(std::vector{&elf_});
  const std::optional<FrameEntry> entry = frame_table_.find(address);
  return own_symbols_->find(address, entry ? std::optional(entry->start) : std::nullopt);
}

void Module::offer_files(const Files& files) {
  if (files_->is_gone() && !files->is_gone()) files_ = files;
}

void Module::release_caches() {
  calls_ = decltype(calls_)();
  own_symbols_.reset();
  mapping_->release_memory();
}

std::unique_ptr<os::MappedFile> copy_as_file(ByteSpan bytes) { return std::make_unique<ByteCopy>(bytes); }

}  // namespace nfr
