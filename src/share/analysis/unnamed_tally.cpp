#include "analysis/unnamed_tally.hpp"

#include "analysis/well_known.hpp"
#include "utilities/text.hpp"

namespace nfr::analysis {

UnnamedTally::UnnamedTally(const consumer::Chunk& chunk)
    : chunk_(chunk),
      library_type_(is_own_recording(chunk) ? chunk.metadata().find("jdk.NativeLibrary") : nullptr) {}

void UnnamedTally::add(std::span<const FunctionId> frames, const std::vector<Function>& functions,
                       uint64_t count) {
  if (library_type_ == nullptr) return;
  const auto first = std::ranges::find_if(frames, [&](FunctionId frame) {
    return functions[frame].kind != Function::Kind::kKernel || is_placeholder(functions[frame].name);
  });
  if (first == frames.end()) return;
  samples_.resize(functions.size());
  samples_[*first] += count;
}

std::vector<UnnamedCode> UnnamedTally::by_module(StackDecoder& decoder) const {
  std::vector<UnnamedCode> modules;
  for (FunctionId id = 0; id < samples_.size(); id++) {
    const Function& function = decoder.functions()[id];
    if (samples_[id] > 0 && offset_in_name(function.module, function.name))
      add_unnamed(modules, {function.module, "", decoder.source_of(id).build_id, samples_[id]});
  }
  for (size_t at = 0; at < libraries_.size() && !modules.empty(); at++) {
    const consumer::Datum library(chunk_, *library_type_, libraries_[at]);
    const std::string path = library["name"].text(kMaxShownName);
    const std::string build_id = library["buildId"].text(kMaxShownName);
    for (UnnamedCode& code : modules) {
      // The frames of the first release have no build id.
      if (code.build_id.empty() ? code.module == base_name(path) : code.build_id == build_id)
        code = {code.module, path, build_id, code.samples};
    }
  }
  return modules;
}

}  // namespace nfr::analysis
