#include "jfr/process/unsampled_account.hpp"

#include <algorithm>

namespace nfr::jfr {
namespace {

constexpr size_t kMaxKnownPrograms = 4096;
constexpr size_t kMaxNamedPrograms = 16;

}  // namespace

// A reading may be old, so samples that go beyond it prove nothing.
UnsampledAccount::Debt& UnsampledAccount::settle(const RecordedProcess& process) {
  Settled& settled = settled_.try_emplace(process.id, Settled{process.program.name}).first->second;
  const Nanos sampled = process.sampled_cpu - std::exchange(settled.sampled, process.sampled_cpu);
  const Nanos known = std::max(process.known_cpu, process.times.own.total()) - settled.cpu;
  const Nanos used = process.has_told_its_cpu ? std::max<Nanos>(known, 0) : std::max(known, sampled);
  settled.cpu += used;
  Debt& debt =
      debts_[debts_.size() < kMaxKnownPrograms || debts_.contains(settled.program) ? settled.program : ""];
  debt.cpu += used - sampled;
  if (!process.why_unsampled.empty()) debt.cause = process.why_unsampled;
  return debt;
}

void UnsampledAccount::on_program_start(RecordedProcess& process, Nanos) {
  settle(process);
  settled_[process.id].program = process.program.name;
  process.why_unsampled.clear();
}

void UnsampledAccount::on_process_end(RecordedProcess& process, Nanos) {
  Debt& debt = settle(process);
  debt.processes++;
  debt.cpu_of_ended += settled_[process.id].cpu;
  settled_.erase(process.id);
}

std::vector<UnsampledProgram> UnsampledAccount::divide(Nanos total, Nanos interval) {
  for (const auto& [id, process] : processes_.all()) settle(process);
  std::vector<UnsampledProgram> parts;
  for (auto& [program, debt] : std::exchange(debts_, {})) {
    // Less is the part of an interval that any process leaves over.
    if (program.empty() || debt.cpu <= 2 * interval) continue;
    const bool are_short = debt.cpu_of_ended >= debt.cpu && debt.cpu_of_ended < debt.processes * interval;
    parts.push_back(
        {program, debt.cpu, debt.cause.empty() && are_short ? "too short-lived to sample" : debt.cause});
  }
  std::ranges::sort(parts, std::greater(), &UnsampledProgram::cpu);
  parts.resize(std::min(parts.size(), kMaxNamedPrograms));
  parts.push_back({.cpu = total});
  for (UnsampledProgram& part : parts) {
    part.cpu = std::min(part.cpu, total);
    total -= part.cpu;
  }
  std::erase_if(parts, [](const UnsampledProgram& part) { return part.cpu <= 0; });
  return parts;
}

}  // namespace nfr::jfr
