#pragma once

#include "analysis/function_counts.hpp"
#include "report/json.hpp"
#include "report/view/view.hpp"

namespace nfr::report {

// The samples that pass through the functions that a pattern names, by who called them and whom they called.
class Neighbours {
 public:
  // The profile must outlive it.
  Neighbours(const analysis::Profile& profile, std::string pattern)
      : profile_(profile), name_(std::move(pattern)), whole_{name_}, partial_{'*' + name_ + '*'} {}

  void add(const analysis::ChunkSamples& samples);

  Status check_found() const;
  std::string format(const ViewOptions& options) const;
  void write(Json& json, const ViewOptions& options) const;

 private:
  struct Tally {
    std::string glob;
    std::vector<bool> is_chosen;
    std::set<analysis::FunctionId> found;
    uint64_t self = 0;
    uint64_t total = 0;
    analysis::FunctionCounts callers;
    analysis::FunctionCounts callees;
  };

  void add(Tally& tally, std::span<const analysis::FunctionId> frames, uint64_t count);
  // A whole name wins, so that `main` does not bring `__libc_start_main` with it.
  const Tally& chosen() const { return whole_.total > 0 ? whole_ : partial_; }
  std::set<std::string_view> chosen_names() const;

  const analysis::Profile& profile_;
  const std::string name_;
  Tally whole_;
  Tally partial_;
  std::vector<analysis::FunctionId> above_;
  std::vector<analysis::FunctionId> below_;
};

}  // namespace nfr::report
