#include "jfr/process/thread_ids.hpp"

#include "runtime/process/inspection.hpp"

namespace nfr::jfr {

ThreadId ThreadIds::outer(ThreadId inner) {
  constexpr size_t kMaxKept = 100'000;
  if (!differ() || inner == 0) return inner;
  if (inner == inner_process_) return process_;
  const auto key = static_cast<uint64_t>(inner);
  if (const auto known = outer_.find(key); known != outer_.end()) return known->second;
  if (outer_.size() > kMaxKept) outer_.clear();
  ThreadId found = inner;
  HashMap<uint64_t, ThreadId> living;
  for (const ThreadId thread : os::threads_of(process_)) {
    const auto seen = inner_of_living_.find(static_cast<uint64_t>(thread));
    const ThreadId its_inner = seen != inner_of_living_.end() ? seen->second : os::id_from_inside(thread);
    living[static_cast<uint64_t>(thread)] = its_inner;
    if (its_inner == inner) found = thread;
  }
  inner_of_living_ = std::move(living);
  return outer_[key] = found;
}

}  // namespace nfr::jfr
