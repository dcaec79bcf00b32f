#pragma once

#include "analysis/stack_store.hpp"

namespace nfr::analysis {

// The waits for each lock, and who held it meanwhile.
class Locks {
 public:
  // Waiters or holders at one site.
  struct Party {
    // Absent for a holder of which only the thread is known.
    std::optional<SiteTally::Entry> place;
    Nanos time = 0;
    // The one with the most time first.
    std::vector<ThreadIdentity> threads;
  };

  struct Lock {
    // Its symbol or class. Without either, its type.
    std::string name;
    // For one without a name of its own: the site of its first event.
    std::optional<StackId> first_site;
    uint64_t address = 0;
    ThreadIdentity process;
    Nanos waited = 0;
    uint64_t events = 0;
    // Of the waits that were recorded whole. 0 if all were sampled.
    Nanos longest = 0;
    size_t threads = 0;
    // Each has the longest first. A holder's time is what others waited for it.
    std::vector<Party> waiters;
    std::vector<Party> holders;
  };

  explicit Locks(Filter filter) : filter_(std::move(filter)) {}

  // Chunks come in their order.
  Status add(const consumer::Chunk& chunk);

  // The most waited for first.
  std::vector<Lock> ranked() const;
  const StackStore& stacks() const { return stacks_; }
  // Below it, nfr samples the waits.
  Nanos threshold() const { return threshold_; }
  // In waits that may be for locks, in code without the names to prove it.
  Nanos unproven() const { return unproven_; }

 private:
  // By stack, if there is one, and thread.
  using Times = std::map<std::pair<std::optional<StackId>, ThreadIdentity::Key>, Nanos>;
  struct Tally {
    Lock lock;
    Nanos first_time = INT64_MAX;
    Times waiters;
    Times holders;
    Times previous_owners;
  };

  Tally& tally_of(const consumer::Datum& event, const ThreadIdentity& thread, StackId stack);
  void add_time(Times& times, std::optional<StackId> stack, const ThreadIdentity& thread, Nanos time);
  std::vector<Party> parties_of(const Times& times) const;

  const Filter filter_;
  StackStore stacks_;
  std::map<ThreadIdentity::Key, ThreadIdentity> threads_;
  // By process, address and name, since a JVM uses a monitor's address again.
  std::map<std::tuple<int64_t, uint64_t, std::string>, Tally> tallies_;
  Nanos threshold_ = 0;
  Nanos unproven_ = 0;
};

}  // namespace nfr::analysis
