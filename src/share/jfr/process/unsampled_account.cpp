#include "jfr/process/unsampled_account.hpp"

#include <algorithm>

namespace nfr::jfr {
namespace {

constexpr size_t kMaxKnownPrograms = 4096;
constexpr size_t kMaxNamedPrograms = 16;
constexpr size_t kMaxSuspects = 3;
constexpr const char* kTooShort = "too short-lived to sample";

}  // namespace

UnsampledAccount::Debt& UnsampledAccount::debt_of(const std::string& program) {
  return debts_[debts_.size() < kMaxKnownPrograms || debts_.contains(program) ? program : ""];
}

// A reading may be old, so samples that go beyond it prove nothing.
UnsampledAccount::Debt& UnsampledAccount::settle(RecordedProcess& process) {
  Settled& settled = settled_.try_emplace(process.id, Settled{process.program.name}).first->second;
  const Nanos sampled = process.sampled_cpu - std::exchange(settled.sampled, process.sampled_cpu);
  const Nanos known = std::max(process.known_cpu, process.times.own.total()) - settled.cpu;
  const Nanos used = process.has_told_its_cpu ? std::max<Nanos>(known, 0) : std::max(known, sampled);
  settled.cpu += used;
  Debt& debt = debt_of(settled.program);
  debt.cpu += used - sampled;
  if (!process.why_unsampled.empty()) debt.cause = process.why_unsampled;
  // That does not explain what a covering source misses later.
  if (process.cover) process.why_unsampled.clear();
  return debt;
}

void UnsampledAccount::before_exec(RecordedProcess& process) {
  settle(process);
  settled_[process.id].is_in_exec = true;
}

void UnsampledAccount::on_program_start(RecordedProcess& process, Nanos) {
  const auto known = settled_.find(process.id);
  if (known == settled_.end() || !std::exchange(known->second.is_in_exec, false)) settle(process);
  settled_[process.id].program = process.program.name;
  process.why_unsampled.clear();
}

void UnsampledAccount::on_process_end(RecordedProcess& process, Nanos) {
  Debt& debt = settle(process);
  debt.processes++;
  debt.cpu_of_ended += settled_[process.id].cpu;
  if (!process.has_told_its_cpu && !process.program.forked) debt.unmeasured++;
  settled_.erase(process.id);
}

// Their parents have counted the time of the processes that nobody could measure. How it divides is not
// known.
UnsampledProgram UnsampledAccount::untraced(Nanos cpu, Nanos interval) const {
  std::vector<std::pair<int64_t, std::string_view>> suspects;
  int64_t count = 0;
  for (const auto& [program, debt] : debts_) {
    // One that has lived long enough to be looked into is none of them.
    if (!debt.cause.empty() && debt.unmeasured <= 2) continue;
    if (debt.unmeasured > 0 && !program.empty()) suspects.emplace_back(debt.unmeasured, program);
    count += debt.unmeasured;
  }
  // More than they can have used unseen, or too little to matter.
  if (cpu > 2 * interval * count || cpu <= 2 * interval || suspects.empty()) return {.cpu = cpu};
  std::ranges::sort(suspects, std::greater());
  std::string names;
  for (size_t at = 0; at < std::min(suspects.size(), kMaxSuspects); at++)
    names += (at > 0 ? " + " : "") + std::string(suspects[at].second);
  return {names + (suspects.size() > kMaxSuspects ? " + others" : ""), cpu, kTooShort};
}

std::vector<UnsampledProgram> UnsampledAccount::divide(Nanos total, Nanos interval) {
  for (auto& [id, process] : processes_.all()) settle(process);
  std::vector<UnsampledProgram> parts;
  for (auto& [program, debt] : debts_) {
    // Less is the part of an interval that any process leaves over.
    if (program.empty() || debt.cpu <= 2 * interval) continue;
    const bool are_short = debt.cpu_of_ended >= debt.cpu && debt.cpu_of_ended < debt.processes * interval;
    parts.push_back({program, debt.cpu, debt.cause.empty() && are_short ? kTooShort : debt.cause});
  }
  std::ranges::sort(parts, std::greater(), &UnsampledProgram::cpu);
  parts.resize(std::min(parts.size(), kMaxNamedPrograms));
  for (UnsampledProgram& part : parts) {
    part.cpu = std::min(part.cpu, total);
    total -= part.cpu;
  }
  parts.push_back(untraced(total, interval));
  debts_.clear();
  std::erase_if(parts, [](const UnsampledProgram& part) { return part.cpu <= 0; });
  return parts;
}

}  // namespace nfr::jfr
