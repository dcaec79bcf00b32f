#include "report/annotate/listing.hpp"

#include <fmt/format.h>

#include "report/annotate/disassembler.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

Status check_build(const InstructionProfile::Hits& hits, const Module& module, ModuleNames& names) {
  const std::string build_id = to_hex(module.file().build_id());
  const auto shown = [](const std::string& id) { return id.empty() ? "none" : id; };
  if (build_id != hits.build_id)
    return Error{fmt::format("its build id is {}, and the recorded {} had {}", shown(build_id), hits.module,
                             shown(hits.build_id))};
  for (const auto& [address, samples] : hits.samples) {
    const auto place = static_cast<Address>(address);
    // Without a build id, only the names can tell.
    if (!module.file().is_code(place) || module.file().bytes_at(place).empty() ||
        (build_id.empty() && names.describe(place).back().function.qualified != hits.function))
      return Error{fmt::format("it does not have the code of {} at {:#x}, where that was recorded",
                               hits.function, address)};
  }
  return {};
}

// With the name of the function that a jump or a call leaves for.
std::string instruction_text(const Disassembler::Instruction& instruction, const Module& module,
                             ModuleNames& names, Address start, Address end) {
  std::string text = fmt::format("{:<7} {}", instruction.mnemonic, instruction.operands);
  std::string_view operand = instruction.operands;
  if (operand.starts_with('#')) operand.remove_prefix(1);
  const std::optional<Address> target =
      operand.starts_with("0x") ? parse_number<Address>(operand.substr(2), 16) : std::nullopt;
  if (target && (*target < start || *target >= end) && module.file().is_code(*target))
    text += fmt::format("  <{}>", names.describe(*target).back().function.qualified);
  return std::string(trim(text));
}

// Reads each file once.
class SourceFiles {
 public:
  // Empty if it cannot be read.
  std::string_view text_of(const SourceLine& source) {
    constexpr size_t kMaxLength = 100;
    const auto [entry, is_new] = files_.try_emplace(source.file);
    if (is_new) {
      if (auto file = os::map_file(source.file)) entry->second = std::move(*file);
    }
    std::string_view rest = entry->second ? as_text(entry->second->bytes()) : "";
    for (int line = 1; line < source.line && !rest.empty(); line++)
      rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    return source.line > 0 ? trim(rest.substr(0, rest.find('\n'))).substr(0, kMaxLength) : "";
  }

 private:
  std::map<std::string, std::unique_ptr<os::MappedFile>> files_;
};

}  // namespace

Result<Listing> Listing::make(const InstructionProfile::Hits& hits, const Module& module,
                              ModuleNames& names) {
  const auto disassembler = Disassembler::open(module.elf());
  if (!disassembler) return disassembler.error();
  if (const Status same = check_build(hits, module, names); !same) return same.error();
  Listing listing;
  listing.hits_ = &hits;
  listing.path_ = module.path();
  // A function may lie in several pieces. Where its bounds are not known, each sampled instruction is one.
  for (auto hit = hits.samples.begin(); hit != hits.samples.end();) {
    const auto first_hit = static_cast<Address>(hit->first);
    const auto [start, end] = names.extent(first_hit).value_or(std::pair(first_hit, first_hit + 1));
    for (Address address = start; address < end;) {
      const bool is_hit = hit != hits.samples.end() && hit->first == address;
      const uint64_t samples = is_hit ? (hit++)->second : 0;
      // A sampled address is certainly an instruction's start, so nothing is decoded across one.
      const Address limit =
          hit != hits.samples.end() && hit->first < end ? static_cast<Address>(hit->first) : end;
      const ByteSpan code = module.file().bytes_at(address);
      const auto instruction =
          (*disassembler)
              ->decode(limit == end ? code : code.first(std::min<size_t>(code.size(), limit - address)),
                       address);
      listing.lines_.push_back(
          {address, samples,
           instruction ? instruction_text(*instruction, module, names, start, end)
                       : fmt::format("({} that capstone cannot decode)", count_of(limit - address, "byte")),
           names.source_line(address)});
      address = instruction ? address + instruction->size : limit;
    }
    // Damaged tables could give an extent without the address.
    if (hit != hits.samples.end() && hit->first == first_hit) return Error{"its unwind tables are damaged"};
  }
  return listing;
}

std::vector<bool> Listing::choose_lines(std::optional<size_t> context) const {
  constexpr size_t kShortFunction = 150;
  constexpr size_t kUsualContext = 4;
  const size_t around = context.value_or(lines_.size() <= kShortFunction ? lines_.size() : kUsualContext);
  std::vector<bool> shown(lines_.size());
  size_t next = 0;
  for (size_t at = 0; at < lines_.size(); at++) {
    if (lines_[at].samples == 0) continue;
    for (next = std::max(next, at - std::min(at, around)); next < lines_.size() && next <= at + around;
         next++)
      shown[next] = true;
  }
  return shown;
}

std::string Listing::text(const analysis::Profile& profile, std::optional<size_t> context) const {
  const auto total = static_cast<double>(hits_->total);
  std::string text =
      fmt::format("{} in {}: {}, {} of all\n\nSamples      %   Address  Instruction\n",
                  printable(hits_->function), printable(path_), count_of(hits_->total, "sample"),
                  format_share(total, static_cast<double>(profile.samples)));
  const std::vector<bool> shown = choose_lines(context);
  SourceFiles sources;
  SourceLine last_source;
  for (size_t at = 0; at < lines_.size();) {
    if (!shown[at]) {
      const size_t first = at;
      while (at < lines_.size() && !shown[at]) at++;
      text += fmt::format("{:>24}  ({} without samples)\n", "...", count_of(at - first, "instruction"));
      last_source = {};
      continue;
    }
    const Line& line = lines_[at++];
    if (!line.source.file.empty() && std::exchange(last_source, line.source) != line.source) {
      const std::string source = fmt::format("{}:{}  {}", base_name(line.source.file), line.source.line,
                                             sources.text_of(line.source));
      text += fmt::format("{:16}{}\n", "", printable(trim(source)));
    }
    const bool is_hit = line.samples > 0;
    text += fmt::format("{:>7} {:>6}  {:>8x}  {}\n", is_hit ? format_count(line.samples) : "",
                        is_hit ? format_share(static_cast<double>(line.samples), total) : "", line.address,
                        printable(line.instruction));
  }
  return text;
}

void Listing::write(Json& json) const {
  json.open('{').member("function", hits_->function).member("module", hits_->module).member("path", path_);
  json.member("build_id", hits_->build_id).member("samples", hits_->total).key("instructions").open('[');
  for (const Line& line : lines_) {
    json.open('{')
        .member("address", line.address)
        .member("samples", line.samples)
        .member("text", line.instruction);
    if (!line.source.file.empty()) json.member("file", line.source.file).member("line", line.source.line);
    json.close('}');
  }
  json.close(']').close('}');
}

}  // namespace nfr::report
