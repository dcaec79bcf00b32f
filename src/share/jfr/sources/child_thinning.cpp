#include "jfr/sources/child_thinning.hpp"

#include "runtime/machine/clock.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {

void ChildThinning::on_disconnect(ProcessId process, Pipeline& pipeline) {
  if (leaving_out_.contains(process)) count_left_out(process, pipeline);
  leaving_out_.erase(process);
  parents_.erase(process);

  const RecordedProcess* child = pipeline.processes.find(process);
  const ProcessId parent = child != nullptr ? child->program.parent : 0;
  if (parent == process || !connections_.contains(parent) || pipeline.settings.needs_hooks() ||
      !cover_.is_able())
    return;
  const std::optional<ChildRun> run = connections_.at(process)->run_so_far();
  if (!run) return;
  const Nanos now = os::monotonic_time();
  const bool is_new = parents_[parent].ledger.add_run(*run, now);
  if (is_new) leaving_out_.insert(parent);
  if (leaving_out_.contains(parent)) tell_agent(parent);

  constexpr size_t kMaxNotices = 32;
  if (!is_new || run->kind == kForkBeforeExec) return;
  log_debug("process {} leaves the agent out of {} for a while", parent, run->program);
  if (noticed_.size() < kMaxNotices && noticed_.insert(run->program).second) {
    pipeline.losses.write_notice(
        now, printable(run->program) +
                 " runs very often and very briefly, so most of its runs have no agent, and no "
                 "events of their own. The source agent follows them all");
  }
}

void ChildThinning::update(Pipeline& pipeline) {
  for (const ProcessId process : std::set(leaving_out_)) {
    count_left_out(process, pipeline);
    if (pipeline.settings.needs_hooks() || !cover_.is_able()) parents_[process].ledger = {};
    tell_agent(process);
    if (parents_[process].ledger.brief_kinds().empty()) leaving_out_.erase(process);
  }
  if (is_active()) cover_.search_at_next_look();
}

void ChildThinning::count_left_out(ProcessId process, Pipeline& pipeline) {
  // The program can write anything there.
  constexpr uint32_t kMaxInRound = 1 << 20;
  Parent& parent = parents_[process];
  const uint32_t total = connections_.at(process)->brief_children().left_out;
  const uint32_t count = std::min(total - std::exchange(parent.left_out, total), kMaxInRound);
  // Which of them ran how often is not known.
  const auto& kinds = parent.ledger.brief_kinds();
  const auto programs = static_cast<int64_t>(kinds.size() - kinds.count(kForkBeforeExec));
  for (const auto& [kind, program] : kinds) {
    if (kind != kForkBeforeExec)
      pipeline.unsampled.count_unmeasured(program, (count + programs - 1) / programs);
  }
  if (parent.ledger.add_left_out(count, os::monotonic_time())) cover_.be_alert();
}

void ChildThinning::tell_agent(ProcessId process) {
  const auto& kinds = parents_[process].ledger.brief_kinds();
  auto next = kinds.begin();
  for (std::atomic<ChildKind>& place : connections_.at(process)->brief_children().kinds)
    place = next != kinds.end() ? (next++)->first : 0;
}

}  // namespace nfr::jfr
