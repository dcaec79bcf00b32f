#pragma once

#include "jfr/process/process_table.hpp"
#include "jfr/process/scope_request.hpp"

namespace nfr::jfr {

// Finds the processes of a scope that the table lacks, by looking at the system's.
class MemberSearch {
 public:
  // `whole` is what the request has opened.
  MemberSearch(ScopeRequest request, std::shared_ptr<os::ProcessSet> whole)
      : request_(std::move(request)), whole_(std::move(whole)) {}

  // Searches take a small share of the time, however many processes there are.
  Nanos next_search() const { return next_search_; }
  // The processes of a tree come with its top, and after their parents. The recorder itself is never found.
  std::vector<ProcessId> find(const ProcessTable& table);

 private:
  bool is_named(ProcessId id) const;
  std::vector<ProcessId> find_named(const ProcessTable& table);

  ScopeRequest request_;
  std::shared_ptr<os::ProcessSet> whole_;
  // The CPU time of those with other names. Only one that has run since can have a new name.
  HashMap<uint64_t, Nanos> passed_over_;
  Nanos next_search_ = 0;
};

}  // namespace nfr::jfr
