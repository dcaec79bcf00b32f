#include "symbols/module_names.hpp"

#include <fmt/format.h>

#include "symbols/debug_file.hpp"
#include "symbols/long_name.hpp"
#include "symbols/pe_names.hpp"
#include "symbols/plt_stubs.hpp"
#include "utilities/log.hpp"

namespace nfr {
namespace {

SourceFrame frame_of_stub(std::string_view target) {
  FunctionName name = target.empty() ? FunctionName{"[stubs]"} : demangle(target);
  name.qualified += "@plt";
  return {std::move(name)};
}

std::vector<uint8_t> packed_symbols_of(const Module& module, const DebugPlaces& places) {
  Result<std::vector<uint8_t>> symbols = read_mini_debug_info(module.elf());
  if (symbols) return std::move(*symbols);
  places.report("the symbols in " + module.path() + " cannot be read: " + symbols.error().message);
  return {};
}

class ElfNames final : public ModuleNames {
 public:
  ElfNames(const Module& module, DebugFile debug_file, const DebugPlaces& places)
      : module_(module),
        debug_file_(std::move(debug_file)),
        mini_debug_info_(debug_file_ ? std::vector<uint8_t>() : packed_symbols_of(module, places)),
        debug_elf_(ElfFile::of_any_cpu(debug_file_ ? debug_file_.bytes() : ByteSpan(mini_debug_info_))),
        symbols_({&module.elf(), &debug_elf_}),
        debug_info_(debug_file_ ? DebugInfo::open(debug_elf_, debug_file_.origin, module.path(), places)
                                : DebugInfo::open(module.elf(), {module.path()}, module.path(), places)) {
    log_debug("names of {}: {}, {}", module.path(), debug_file_ ? "a separate debug file" : "its own symbols",
              debug_info_ ? "with lines" : "no lines");
    if (!debug_file_) return;
    if (!module.elf().segments().empty()) module.offer_debug_frames(debug_elf_);
    debug_file_.mapping->release_memory();
  }

  std::vector<SourceFrame> describe(Address address) override {
    if (const auto function = module_.go_table().find(address); function && !function->name.empty())
      return describe_go(*function, address);
    if (const auto target = target_of_plt_stub(module_.elf(), symbols_, address))
      return {frame_of_stub(*target)};
    const std::optional<Address> start = start_of_function(address);
    const std::string_view symbol = symbols_.find(address, start);
    if (symbol.empty()) return {frame_by_offset(module_, start.value_or(address))};
    if (!debug_info_) return {{demangle(symbol)}};

    std::vector<SourceFrame> frames;
    for (const SourcePosition& position : debug_info_->positions(address)) {
      if (position.inlined_symbol.empty()) {
        frames.push_back({demangle(symbols_.find(address, start, position.own_symbol)), position.line});
      } else if (is_mangled(position.inlined_symbol)) {
        frames.push_back({demangle(position.inlined_symbol), position.line, true});
      } else {
        const std::string name = position.scope + std::string(position.inlined_symbol);
        frames.push_back({{shorten_name(name, name)}, position.line, true});
      }
      frames.back().file = position.file;
    }
    return frames;
  }

  bool has_lines() const override { return debug_info_ != nullptr; }

  SourceLine source_line(Address address) override {
    return debug_info_ ? debug_info_->source_line(address) : SourceLine();
  }

  std::optional<std::pair<Address, Address>> extent(Address address) const override {
    if (const std::optional<FrameEntry> entry = module_.frame_table().find(address))
      return std::pair(entry->start, entry->end);
    const GoTable& table = module_.go_table();
    const std::optional<GoTable::Function> function = table.find(address);
    if (!function) return symbols_.extent(address);
    Address end = address + 1;
    while (table.find(end).value_or(GoTable::Function()).start == function->start &&
           module_.file().is_code(end))
      end++;
    return std::pair(function->start, end);
  }

 private:
  // Assembly may have neither a size nor an unwind entry, and then reaches to the next symbol.
  std::optional<Address> start_of_function(Address address) const {
    if (const std::optional<FrameEntry> entry = module_.frame_table().find(address)) return entry->start;
    if (!symbols_.find(address, std::nullopt).empty()) return std::nullopt;
    const std::optional<Address> start = symbols_.start_of_unsized(address);
    return start && !module_.frame_table().find(*start) ? start : std::nullopt;
  }

  // The table's name is the same with and without symbols. It is not demangled: its dots are no suffixes.
  std::vector<SourceFrame> describe_go(const GoTable::Function& function, Address address) {
    std::vector<SourceFrame> frames;
    if (debug_info_) {
      for (const SourcePosition& position : debug_info_->positions(address)) {
        if (!position.inlined_symbol.empty()) {
          frames.push_back(
              {{std::string(position.inlined_symbol)}, position.line, true, std::string(position.file)});
        } else if (position.line > 0) {
          frames.push_back({{std::string(function.name)}, position.line, false, std::string(position.file)});
          return frames;
        }
      }
    }
    const int line = module_.go_table().line(function, address);
    frames.push_back({{std::string(function.name)},
                      line,
                      false,
                      std::string(line > 0 ? module_.go_table().file(function, address) : "")});
    return frames;
  }

  const Module& module_;
  DebugFile debug_file_;
  std::vector<uint8_t> mini_debug_info_;
  ElfFile debug_elf_;
  SymbolTable symbols_;
  std::unique_ptr<DebugInfo> debug_info_;
};

}  // namespace

std::unique_ptr<ModuleNames> ModuleNames::read(const Module& module, const DebugPlaces& places) {
  if (module.pe() != nullptr) return read_pe_names(module, places);
  const ElfFile& file = module.elf();
  return read(module, has_dwarf(file) ? DebugFile() : find_debug_file(file, module.path(), places), places);
}

std::unique_ptr<ModuleNames> ModuleNames::read(const Module& module, DebugFile debug_file,
                                               const DebugPlaces& places) {
  return std::make_unique<ElfNames>(module, std::move(debug_file), places);
}

SourceFrame frame_by_offset(const Module& module, Address start) {
  return {.function = {fmt::format("{}+{:#x}", module.name(), start)}, .is_unnamed = true};
}

}  // namespace nfr
