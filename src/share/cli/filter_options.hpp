#pragma once

#include <array>

#include "analysis/profile.hpp"
#include "cli/command.hpp"

namespace nfr::cli {

// The filters that every command on events or samples has. An error is wrong usage.
class FilterOptions {
 public:
  void declare(Options& options);
  // Some times depend on when the recordings end.
  Result<analysis::Filter> resolve(const std::vector<std::string>& paths) const;
  // Those that were given, as options and values.
  std::vector<std::pair<std::string, std::string>> given() const;

 private:
  Result<std::shared_ptr<const analysis::Stretches>> find_stretches(
      const std::vector<std::string>& paths) const;

  std::string begin_;
  std::string end_;
  std::string during_;
  std::vector<std::string> conditions_;
  std::string slower_than_;
  analysis::Filter filter_;
};

// The filters, and the choice of samples.
class ProfileOptions {
 public:
  void declare(Options& options);
  // --by, for the commands that keep stacks.
  void declare_root(Options& options);
  Result<analysis::ProfileRequest> resolve(const std::vector<std::string>& paths) const;
  // Those that were given, but for the measure. A flag has no value.
  std::vector<std::pair<std::string, std::string>> given() const;

 private:
  std::array<bool, std::size(analysis::kMeasures)> is_chosen_{};
  std::string counter_;
  bool shows_native_ = false;
  bool hides_idle_ = false;
  std::string root_;
  FilterOptions filters_;
};

// Puts a window such as 10s..20s or 14:05.. into `filter`, which has no times of its own.
Status set_window(analysis::Filter& filter, std::string_view option, const std::string& window,
                  const std::vector<std::string>& paths);

// The place of `text` among `choices`.
Result<size_t> parse_choice(std::string_view option, const std::string& text,
                            std::span<const std::string_view> choices);

// `what` is as in "a number of rows".
Result<size_t> parse_count(std::string_view option, const std::string& text, size_t least,
                           std::string_view what);

}  // namespace nfr::cli
