#pragma once

#include "report/annotate/instruction_profile.hpp"
#include "report/json.hpp"
#include "symbols/module_names.hpp"

namespace nfr::report {

// A function's instructions, with their samples and source lines.
class Listing {
 public:
  // Fails, naming the difference, unless `module` is the build that was recorded.
  static Result<Listing> make(const InstructionProfile::Hits& hits, const Module& module, ModuleNames& names);

  // `context` is how many instructions to show around each that has samples. Without it, all of a short
  // function.
  std::string text(const analysis::Profile& profile, std::optional<size_t> context) const;
  void write(Json& json) const;

 private:
  struct Line {
    uint64_t address = 0;
    uint64_t samples = 0;
    std::string instruction;
    SourceLine source;
  };

  std::vector<bool> choose_lines(std::optional<size_t> context) const;

  const InstructionProfile::Hits* hits_ = nullptr;
  std::string path_;
  std::vector<Line> lines_;
};

}  // namespace nfr::report
