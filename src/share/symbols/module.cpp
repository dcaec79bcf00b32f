#include "symbols/module.hpp"

#include <fmt/core.h>

#include "symbols/debug_file.hpp"
#include "symbols/pe_symbols.hpp"
#include "symbols/symbol_table.hpp"
#include "utilities/log.hpp"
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

struct Module::Names {
  explicit Names(const Module& module)
      : debug_file(module.elf_.section(".debug_info") != nullptr
                       ? nullptr
                       : find_debug_file(module.elf_, module.path_, module.debug_places_)),
        debug_elf(debug_file ? debug_file->bytes() : ByteSpan()),
        symbols({&module.elf_, &debug_elf}),
        debug_info(DebugInfo::open(debug_file ? debug_elf : module.elf_, module.debug_places_)) {
    log_debug("names of {}: {}, {}", module.path_, debug_file ? "a separate debug file" : "its own symbols",
              debug_info ? "with lines" : "no lines");
    if (debug_file) debug_file->release_memory();
    if (module.pe_) pe_symbols.emplace(*module.pe_);
  }

  std::unique_ptr<os::MappedFile> debug_file;
  ElfFile debug_elf;
  SymbolTable symbols;
  std::optional<PeSymbols> pe_symbols;
  std::unique_ptr<DebugInfo> debug_info;
};

Module::Module(uint64_t id, std::string path, std::unique_ptr<os::MappedFile> file, DebugPlaces debug_places)
    : id_(id),
      path_(std::move(path)),
      name_(base_name(path_)),
      debug_places_(std::move(debug_places)),
      file_(std::move(file)),
      pe_(PeFile::parse(file_->bytes())),
      elf_(pe_ ? pe_->layout() : ElfFile(file_->bytes())),
      frame_table_(elf_),
      go_table_(elf_) {}

Module::~Module() = default;

Module::Names& Module::names() const {
  if (!names_) names_ = std::make_unique<Names>(*this);
  return *names_;
}

SourceLine Module::source_line(Address address) const {
  return names().debug_info ? names_->debug_info->source_line(address) : SourceLine();
}

std::optional<std::pair<Address, Address>> Module::extent(Address address) const {
  if (const std::optional<FrameEntry> entry = frame_table_.find(address))
    return std::pair(entry->start, entry->end);
  const std::optional<GoTable::Function> function = go_table_.find(address);
  if (!function) return names().symbols.extent(address);
  Address end = address + 1;
  while (go_table_.find(end).value_or(GoTable::Function()).start == function->start && elf_.is_code(end))
    end++;
  return std::pair(function->start, end);
}

std::vector<SourceFrame> Module::describe(Address address) const {
  if (names().pe_symbols) {
    const auto [start, symbol] = names_->pe_symbols->find(address);
    return {{symbol.empty() ? FunctionName{fmt::format("{}+{:#x}", name_, start)} : demangle(symbol)}};
  }
  if (const auto function = go_table_.find(address); function && !function->name.empty())
    return describe_go(*function, address);
  const std::optional<FrameEntry> entry = frame_table_.find(address);
  const std::string_view symbol =
      names_->symbols.find(address, entry ? std::optional(entry->start) : std::nullopt);
  if (symbol.empty()) return {{{fmt::format("{}+{:#x}", name_, entry ? entry->start : address)}}};
  if (!names_->debug_info) return {{demangle(symbol)}};

  std::vector<SourceFrame> frames;
  for (const SourcePosition& position : names_->debug_info->positions(address)) {
    const bool inlined = !position.inlined_symbol.empty();
    frames.push_back({demangle(inlined ? position.inlined_symbol : symbol), position.line, inlined});
  }
  return frames;
}

// The table's name is the same with and without symbols. It is not demangled, since its dots are no suffixes.
std::vector<SourceFrame> Module::describe_go(const GoTable::Function& function, Address address) const {
  std::vector<SourceFrame> frames;
  if (names_->debug_info) {
    for (const SourcePosition& position : names_->debug_info->positions(address)) {
      if (!position.inlined_symbol.empty()) {
        frames.push_back({{std::string(position.inlined_symbol)}, position.line, true});
      } else if (position.line > 0) {
        frames.push_back({{std::string(function.name)}, position.line});
        return frames;
      }
    }
  }
  frames.push_back({{std::string(function.name)}, go_table_.line(function, address)});
  return frames;
}

std::optional<CallSite> Module::call_before(Address address, Address bias) const {
  constexpr size_t kMostKept = 10000;
  if (!elf_.is_code(address - 1)) return std::nullopt;
  if (calls_.size() > kMostKept) calls_.clear();
  const auto [entry, is_new] = calls_.try_emplace({address, bias});
  if (is_new)
    entry.value() =
        pd_call_before(slice(elf_.bytes_at(address - kLongestCall), 0, kLongestCall), address + bias);
  return entry->second;
}

void Module::offer_files(const std::shared_ptr<const os::ProcessFiles>& files) {
  if (!debug_places_.files->is_gone() || files->is_gone()) return;
  debug_places_.files = files;
  if (names_ && !names_->debug_info) names_.reset();
}

void Module::release_names() {
  calls_ = decltype(calls_)();
  names_.reset();
  file_->release_memory();
}

std::unique_ptr<os::MappedFile> copy_as_file(ByteSpan bytes) { return std::make_unique<ByteCopy>(bytes); }

}  // namespace nfr
