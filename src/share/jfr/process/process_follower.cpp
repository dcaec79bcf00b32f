#include "jfr/process/process_follower.hpp"

#include "jfr/process/pace.hpp"
#include "runtime/host/background.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

constexpr Nanos kMinLookPeriod = 20 * kMillisecond;
constexpr Nanos kMaxLookPeriod = 500 * kMillisecond;
constexpr int kPauseToLook = 50;
// A thread usually takes its name just after it starts.
constexpr Nanos kNamingTime = 100 * kMillisecond;
constexpr Nanos kNamePeriod = kSecond;
// So that an id is not used again between two searches.
constexpr Nanos kMaxTimeWithoutSearch = 5 * kSecond;

// For a process whose parent has ended before it was seen: a recorded one of its group.
std::optional<ProcessId> parent_by_group(ProcessId orphan, const ProcessTable& table) {
  const Result<uint64_t> group = os::group_of(orphan);
  if (!group || !os::is_orphan(orphan)) return std::nullopt;
  for (const auto& [id, process] : table.all()) {
    if (os::group_of(id).value_or(0) == *group) return id;
  }
  return std::nullopt;
}

std::vector<ProcessId> sorted_processes() {
  std::vector<ProcessId> all = os::all_processes();
  std::ranges::sort(all);
  return all;
}

}  // namespace

Result<ProgramStart> describe_program(ProcessId process) {
  const Result<os::ProcessDescription> description = os::describe_process(process);
  if (!description) return description.error();
  std::vector<std::string> arguments = os::arguments_of(process).value_or({});
  // A server that sets its title pads it, and makes it one word.
  while (!arguments.empty() && trim(arguments.back()).empty()) arguments.pop_back();
  return ProgramStart{description->parent, description->name, os::working_directory_of(process),
                      arguments.empty()       ? description->name
                      : arguments.size() == 1 ? std::string(trim(arguments[0]))
                                              : shell_quote(arguments)};
}

ProcessFollower::ProcessFollower(ProcessId root, bool launching, std::optional<SourceKind> cover)
    : root_(root), cover_(cover) {
  if (!launching) return;
  launcher_image_ = os::describe_process(root).value_or({}).image;
  // The program may leave an orphan before the first look.
  preexisting_ = sorted_processes();
}

ProcessFollower::Changes ProcessFollower::look(ProcessTable& table, bool thorough) {
  const Pace pace;
  now_ = os::monotonic_time();
  std::erase_if(seen_, [&](const auto& entry) {
    const RecordedProcess* process = table.find(entry.first);
    return process == nullptr || process->order != entry.second.order;
  });
  creations_ = os::creation_count().value_or(creations_ + 1);
  Changes changes;
  for (auto& [id, process] : table.all()) {
    if (process.cover == cover_ && look_at(process, table, thorough, changes))
      has_any_run_since_search_ = true;
  }
  if (thorough) searched_.clear();
  const bool may_have_children =
      search_gate_.is_due(creations_) &&
      (has_any_run_since_search_ || now_ - search_gate_.last_search() > kMaxTimeWithoutSearch);
  if (!cover_ && (thorough || may_have_children)) find_children(table, changes);
  next_look_ = thorough ? 0 : pace.next_time(kPauseToLook, kMinLookPeriod, kMaxLookPeriod);
  return changes;
}

// True if it has run since the last look.
bool ProcessFollower::look_at(RecordedProcess& process, ProcessTable& table, bool thorough,
                              Changes& changes) {
  const auto [entry, is_new] = seen_.try_emplace(process.id, Seen{process.order});
  Seen& seen = entry->second;
  const Result<Nanos> cpu = os::cpu_clock(process.id);
  if (cpu && std::exchange(seen.cpu, *cpu) == *cpu && !thorough) return false;
  const Result<os::ProcessDescription> description = os::describe_process(process.id);
  // Asked last, since only then was the id still this process's when it was described.
  if (!description || (process.exit_watch && process.exit_watch->has_exited())) return true;

  const bool is_launching = process.id == root_ && launcher_image_ != 0;
  const uint64_t old_image = is_launching ? launcher_image_ : seen.image;
  const bool has_execed = old_image != 0 && description->image != 0 && description->image != old_image;
  if (is_launching && !has_execed) {
    seen.cpu = -1;
    return true;
  }
  if (description->image != 0) seen.image = description->image;
  if (is_launching) launcher_image_ = 0;
  if (has_execed)
    table.start_program(process.id, describe_program(process.id).value_or(process.program), now_);
  if (has_execed || is_new) changes.programs.push_back(process.id);

  const bool may_differ = std::exchange(seen.creations, creations_) != creations_ || thorough ||
                          description->thread_count != process.threads.size();
  if ((may_differ && list_threads(process, table, now_)) || has_execed || is_new)
    changes.threads.push_back(process.id);
  read_names(process, seen);
  return true;
}

bool ProcessFollower::list_threads(RecordedProcess& process, ProcessTable& table, Nanos now) {
  std::vector<ThreadId> living = os::threads_of(process.id);
  std::ranges::sort(living);
  std::vector<ThreadId> ended;
  for (const auto& [id, thread] : process.threads) {
    if (!std::ranges::binary_search(living, id)) ended.push_back(id);
  }
  std::erase_if(living, [&](ThreadId id) { return process.threads.contains(id); });
  for (const ThreadId id : ended) table.end_thread(process, id, std::nullopt, now);
  for (const ThreadId id : living) table.start_thread(process, id, 0, os::thread_name(process.id, id), now);
  return !ended.empty() || !living.empty();
}

void ProcessFollower::read_names(RecordedProcess& process, Seen& seen) const {
  const Nanos last_time = seen.names_read;
  const bool is_due = now_ - last_time >= kNamePeriod;
  if (is_due) seen.names_read = now_;
  for (const auto& [id, thread] : process.threads) {
    const bool is_young = thread.started != now_ && now_ - thread.started < kNamingTime;
    if (!is_young && !(is_due && thread.started != now_ && thread.last_sample >= last_time)) continue;
    if (const std::string name = os::thread_name(process.id, id); !name.empty() && name != thread.name)
      ProcessTable::rename_thread(process, id, name);
  }
}

void ProcessFollower::find_children(ProcessTable& table, Changes& changes) {
  const bool is_first = search_gate_.last_search() == 0;
  search_gate_.on_search(creations_, now_);
  has_any_run_since_search_ = false;
  std::vector<ProcessId> all = sorted_processes();
  if (is_first && preexisting_.empty()) preexisting_ = all;
  std::erase_if(preexisting_, [&](ProcessId id) { return !std::ranges::binary_search(all, id); });
  const auto is_preexisting = [&](ProcessId id) { return std::ranges::binary_search(preexisting_, id); };
  std::multimap<ProcessId, ProcessId> children;
  for (const ProcessId id : all) {
    if (std::ranges::binary_search(searched_, id) || table.contains(id) || id == os::own_process_id())
      continue;
    const Result<ProcessId> parent = os::parent_of(id);
    if (parent)
      children.emplace(is_preexisting(id) || table.contains(*parent)
                           ? *parent
                           : parent_by_group(id, table).value_or(*parent),
                       id);
  }
  searched_ = std::move(all);

  std::vector<ProcessId> parents;
  for (const auto& [id, process] : table.all()) {
    if (!process.exit_watch || !process.exit_watch->has_exited()) parents.push_back(id);
  }
  while (!parents.empty() && !children.empty()) {
    const auto [first, last] = children.equal_range(parents.back());
    const std::string parent_command = table.find(parents.back())->program.command;
    parents.pop_back();
    for (auto child = first; child != last; ++child) {
      Result<ProgramStart> program = describe_program(child->second);
      if (!program) continue;
      program->forked = !is_first && program->command == parent_command;
      look_at(table.start_program(child->second, std::move(*program), now_), table, true, changes);
      parents.push_back(child->second);
      // It may have started a child of its own since the listing, and now only wait for it.
      has_any_run_since_search_ = true;
    }
  }
  // A parent that was new may have ended just now. Its child is then found as an orphan next time.
  for (const auto& [parent, child] : children) {
    const auto is_parent = [id = parent](const auto& entry) { return entry.second == id; };
    if (is_preexisting(child) || table.contains(child) || std::ranges::none_of(children, is_parent)) continue;
    std::erase(searched_, child);
    search_gate_.search_again();
  }
}

}  // namespace nfr::jfr
