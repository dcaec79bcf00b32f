#include "analysis/locks.hpp"

#include "analysis/event_settings.hpp"
#include "analysis/saturating.hpp"
#include "analysis/selection.hpp"
#include "analysis/well_known.hpp"

namespace nfr::analysis {
namespace {

bool is_type_of_lock(std::string_view name) {
  return name.empty() || name == "pthread_mutex_t" || name == "pthread_rwlock_t" ||
         name == "std::sync::Mutex" || name == "std::sync::RwLock";
}

}  // namespace

Locks::Tally& Locks::tally_of(const consumer::Datum& event, const ThreadIdentity& thread, StackId stack) {
  const auto address = static_cast<uint64_t>(event["address"].integer());
  const std::string name = class_name(event["monitorClass"]);
  Tally& tally = tallies_[{thread.process_id, address, name}];
  if (const Nanos time = event["startTime"].time().in_nanos(); time <= tally.first_time) {
    tally.first_time = time;
    tally.lock.name = name.empty() ? "lock" : name;
    tally.lock.address = address;
    tally.lock.process = thread;
    if (is_type_of_lock(name)) tally.lock.first_site = stacks_.site_of(stack);
  }
  return tally;
}

void Locks::add_time(Times& times, std::optional<StackId> stack, const ThreadIdentity& thread, Nanos time) {
  threads_[thread.key()] = thread;
  Nanos& sum = times[{stack, thread.key()}];
  sum = saturating_add(sum, std::max<Nanos>(time, 0));
}

Status Locks::add(const consumer::Chunk& chunk) {
  if (choose_types(chunk, std::string(kLockEvents) + ",nfr.LockHeld,jdk.ThreadPark").empty()) return {};
  const Nanos sampled_wait = EventSettings(chunk).sampled_wait();
  threshold_ = std::max(threshold_, sampled_wait);
  const ThreadNamer namer(chunk);
  StackStore::Reader reader(stacks_, chunk, filter_);
  ChunkFilter filter(filter_, chunk);
  const auto part_of_wait = [&](const consumer::Datum& event) -> Nanos {
    const Nanos duration = std::max<Nanos>(event["duration"].time().in_nanos(), 0);
    if (duration == sampled_wait) return filter.accepts(*event.type(), event.bytes(), 0) ? duration : 0;
    return filter.accepts(*event.type(), event.bytes())
               ? filter.overlap(event["startTime"].time().in_nanos(), duration)
               : 0;
  };
  for_each_event_of(chunk, kLockEvents, [&](const consumer::Datum& event) {
    const Nanos waited = part_of_wait(event);
    if (waited == 0) return;
    const ThreadIdentity thread = namer.identify(event["eventThread"]);
    const StackId stack = reader.stack_of(event);
    Tally& tally = tally_of(event, thread, stack);
    tally.lock.waited = saturating_add(tally.lock.waited, waited);
    tally.lock.events++;
    if (const Nanos whole = event["duration"].time().in_nanos(); whole != sampled_wait)
      tally.lock.longest = std::max(tally.lock.longest, whole);
    add_time(tally.waiters, stack, thread, waited);
    if (const ThreadIdentity owner = namer.identify(event["previousOwner"]);
        owner.id != 0 || !owner.name.empty())
      add_time(tally.previous_owners, std::nullopt, owner, waited);
  });
  // A JVM parks its idle threads.
  for_each_event_of(
      chunk, is_own_recording(chunk) ? "jdk.ThreadPark" : "",
      [&](const consumer::Datum& event) { unproven_ = saturating_add(unproven_, part_of_wait(event)); });

  // The holder is another thread with another stack, so the filters that pick those are for the waiters.
  const Filter for_holders = filter_.by_time_and_process();
  ChunkFilter picks_holder(for_holders, chunk);
  for_each_event_of(chunk, "nfr.LockHeld", [&](const consumer::Datum& event) {
    if (!picks_holder.accepts(*event.type(), event.bytes())) return;
    const ThreadIdentity thread = namer.identify(event["eventThread"]);
    const StackId stack = reader.stack_of(event);
    add_time(tally_of(event, thread, stack).holders, stack, thread, event["waited"].integer());
  });
  return filter.status() ? reader.status() : filter.status();
}

std::vector<Locks::Party> Locks::parties_of(const Times& times) const {
  struct Sum {
    SiteTally stacks;
    std::map<ThreadIdentity::Key, Nanos> threads;
  };
  // By site, or without a stack by thread.
  std::map<Times::key_type, Sum> sums;
  for (const auto& [key, time] : times) {
    const auto& [stack, thread] = key;
    Sum& sum = sums[stack ? Times::key_type(stacks_.site_of(*stack), {}) : key];
    if (stack) sum.stacks.add(*stack, time);
    sum.threads[thread] = saturating_add(sum.threads[thread], time);
  }
  std::vector<Party> parties;
  for (const auto& [key, sum] : sums) {
    Party& party = parties.emplace_back();
    if (key.first) party.place = sum.stacks.ranked(stacks_).front();
    for (const auto& [thread, time] : sum.threads) {
      party.time = saturating_add(party.time, time);
      party.threads.push_back(threads_.at(thread));
    }
    std::ranges::stable_sort(
        party.threads, std::greater<>(),
        [&by_thread = sum.threads](const ThreadIdentity& thread) { return by_thread.at(thread.key()); });
  }
  std::ranges::stable_sort(parties, std::greater<>(), &Party::time);
  return parties;
}

std::vector<Locks::Lock> Locks::ranked() const {
  std::vector<Lock> locks;
  for (const auto& [key, tally] : tallies_) {
    if (tally.lock.events == 0) continue;
    Lock& lock = locks.emplace_back(tally.lock);
    lock.waiters = parties_of(tally.waiters);
    lock.holders = parties_of(tally.holders.empty() ? tally.previous_owners : tally.holders);
    std::set<ThreadIdentity::Key> waiting;
    for (const auto& [waiter, time] : tally.waiters) waiting.insert(waiter.second);
    lock.threads = waiting.size();
  }
  std::ranges::stable_sort(locks, std::greater<>(), &Lock::waited);
  return locks;
}

}  // namespace nfr::analysis
