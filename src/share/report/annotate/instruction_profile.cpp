#include "report/annotate/instruction_profile.hpp"

#include <fmt/format.h>

#include "analysis/well_known.hpp"
#include "utilities/text.hpp"
#include "utilities/unnamed_code.hpp"

namespace nfr::report {
namespace {

bool is_meant(const std::string& pattern, const std::string& name) {
  return name == pattern || matches_glob(pattern, name);
}

}  // namespace

Result<consumer::Merge> InstructionProfile::read(const consumer::Chunk& chunk) {
  const auto read_samples = [this](const consumer::Chunk& same) {
    return profile_.read(same, [this](const analysis::ChunkSamples& samples) { counts_.add(samples); });
  };
  const auto read_instructions = [this](const consumer::Chunk& same) {
    return consumer::Merge([this, &same] { return add(same); });
  };
  return consumer::both(consumer::both(read_samples, read_instructions), consumer::visitor_of(about_))(chunk);
}

Status InstructionProfile::add(const consumer::Chunk& chunk) {
  const consumer::Type* wanted = chunk.metadata().find("nfr.InstructionSamples");
  chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
    if (&type != wanted) return;
    const consumer::Datum event(chunk, type, body);
    const std::string module = event["function"]["type"]["name"].text(analysis::kMaxShownName);
    const std::array names = {
        name_from_recording(module, event["function"]["name"].text(analysis::kMaxShownName)), module,
        event["buildId"].text(analysis::kMaxShownName)};
    const std::string inlined = event["inlined"]["name"].text(analysis::kMaxShownName);
    const auto samples = static_cast<uint32_t>(event["samples"].integer());
    Hits& hits = hits_.try_emplace(names, Hits{names[0], names[1], names[2]}).first->second;
    hits.samples[static_cast<uint64_t>(event["address"].integer())] += samples;
    hits.total += samples;
    if (!inlined.empty()) hits.inlined.insert(inlined);
    located_[inlined.empty() ? hits.function : inlined] += samples;
  });
  return {};
}

Result<std::vector<const InstructionProfile::Hits*>> InstructionProfile::find(
    const std::string& pattern) const {
  const auto matches = [&](const std::string& name) { return is_meant(pattern, name); };
  std::vector<const Hits*> found;
  for (const auto& [names, hits] : hits_) {
    if (matches(hits.function) || std::ranges::any_of(hits.inlined, matches)) found.push_back(&hits);
  }
  std::ranges::stable_sort(found, std::greater<>(), &Hits::total);
  if (!found.empty()) return found;
  if (hits_.empty())
    return Error{
        "the recording has no addresses (nfr.InstructionSamples events). nfr writes them as a chunk ends, "
        "so a killed recorder's last chunk has none, nor has another tool's file"};
  std::vector<std::string_view> names;
  for (const analysis::FunctionCount& count : counts_.ranked(profile_.functions)) {
    constexpr size_t kMaxSuggestionLength = 200;
    const std::string& name = profile_.functions[count.function].name;
    if (matches(name) && count.self > 0)
      return Error{
          fmt::format("the samples of '{}' have no address: it is in the kernel, or in no file", name)};
    if (matches(name))
      return Error{fmt::format(
          "no sample was taken in '{0}' itself. `nfr view hot-methods --function '{0}'` shows what it called",
          name)};
    names.push_back(std::string_view(name).substr(0, kMaxSuggestionLength));
  }
  return Error{fmt::format("no sample has the function '{}'{}. A * stands for any part of a name", pattern,
                           suggestion(pattern, names))};
}

uint64_t InstructionProfile::without_address(const std::string& pattern) const {
  uint64_t all = 0;
  uint64_t located = 0;
  for (const analysis::FunctionCount& count : counts_.ranked(profile_.functions))
    all += is_meant(pattern, profile_.functions[count.function].name) ? count.self : 0;
  for (const auto& [name, samples] : located_) located += is_meant(pattern, name) ? samples : 0;
  return all - std::min(all, located);
}

std::string InstructionProfile::path_of(const Hits& hits) const {
  const analysis::RecordingInfo::Library* library = about_.find_library(hits.module, hits.build_id);
  return library != nullptr ? library->path : "";
}

}  // namespace nfr::report
