#pragma once

#include "jfr/consumer/joiner.hpp"

namespace nfr::report {

// Lists of globs between commas. An event stays if it passes every one.
struct ScrubRules {
  struct Lists {
    std::vector<std::string> events;
    std::vector<std::string> categories;
    std::vector<std::string> threads;
  };

  Lists included;
  Lists excluded;
};

// Rewrites chunks without some events, and without the stacks, names and strings that only those needed.
class Scrubber {
 public:
  explicit Scrubber(ScrubRules rules) : rules_(std::move(rules)) {}

  std::string scrub(const consumer::Chunk& chunk);
  // A line for each type that lost events, as in "jdk.CPULoad 3/10".
  std::string describe_removed() const;
  // The names of events and categories in the rules that no type so far has.
  std::vector<std::string> unmatched() const;

 private:
  struct Tally {
    uint64_t removed = 0;
    uint64_t all = 0;
  };

  bool keeps_type(const consumer::Type& type);
  bool keeps_thread(const std::string& name) const;

  const ScrubRules rules_;
  consumer::Joiner joiner_;
  std::map<std::string, Tally> tallies_;
  std::map<std::string, bool> has_matched_;
};

}  // namespace nfr::report
