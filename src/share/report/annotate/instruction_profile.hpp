#pragma once

#include "analysis/function_counts.hpp"
#include "analysis/recording_info.hpp"

namespace nfr::report {

// The samples of each instruction, from nfr.InstructionSamples.
class InstructionProfile {
 public:
  // The samples of one function in one build of a module.
  struct Hits {
    std::string function;
    std::string module;
    std::string build_id;
    // By address in the file.
    std::map<uint64_t, uint64_t> samples;
    uint64_t total = 0;
    // The innermost calls that were inlined at those addresses.
    std::set<std::string> inlined;
  };

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk);

  // The functions whose name matches, or that hold an inlined call of such a one; the hottest first. The
  // error says why there is none.
  Result<std::vector<const Hits*>> find(const std::string& pattern) const;
  // Of the samples in such a function itself, how many have no address.
  uint64_t without_address(const std::string& pattern) const;

  const analysis::Profile& profile() const { return profile_; }
  // Where the recording saw that build. Empty if it does not say.
  std::string path_of(const Hits& hits) const;

 private:
  Status add(const consumer::Chunk& chunk);

  analysis::Profile profile_{{.filter = {.shows_native = true}}};
  analysis::FunctionCounts counts_;
  analysis::RecordingInfo about_;
  // By function, module and build id.
  std::map<std::array<std::string, 3>, Hits> hits_;
  // By the name of the innermost function.
  std::map<std::string, uint64_t> located_;
};

}  // namespace nfr::report
