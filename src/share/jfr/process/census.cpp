#include "jfr/process/census.hpp"

#include <algorithm>

#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {

void Census::apply(const os::KernelRecord& record) {
  using enum os::KernelRecord::Kind;
  if (record.kind == kExec) return exec(record);
  if (record.kind == kStart) return start(record);
  const auto known = entries_.find(record.process);
  // It has joined the group, and will be read when it is needed.
  if (known == entries_.end()) return;
  Entry& entry = known->second;
  if (record.kind == kMapping) {
    map(entry, record.mapping);
    entry.mapped_by = std::max(entry.mapped_by, record.time);
  }
  if (record.kind == kThreadName) entry.threads[record.thread].name = record.name;
  if (record.kind != kEnd) return;
  entry.threads[record.thread].ended = record.time;
  ends_.push_back({record.time, record.process, record.thread});
}

void Census::start(const os::KernelRecord& record) {
  const Entry* parent = look_up(record.parent_process);
  if (parent == nullptr) {
    entries_.erase(record.process);
    return;
  }
  const auto creator = parent->threads.find(record.parent_thread);
  Thread thread{creator != parent->threads.end() ? creator->second.name : ""};
  if (record.process != record.parent_process) {
    entries_[record.process] = {.parent = record.parent_process,
                                .name = parent->name,
                                .mappings = parent->mappings,
                                .started = record.time,
                                .mapped_by = parent->mapped_by,
                                .is_fork = true,
                                .version = ++last_version_};
  }
  entries_[record.process].threads[record.thread] = std::move(thread);
}

void Census::exec(const os::KernelRecord& record) {
  Entry& entry = entries_[record.process];
  entry = {.parent = entry.parent,
           .name = record.name,
           .threads = {{record.thread, {record.name}}},
           .started = record.time,
           .version = ++last_version_};
}

// Generated code is kept only where it may have taken a module's place.
void Census::map(Entry& entry, const os::CodeMapping& mapping) {
  constexpr size_t kMaxMappings = 4096;
  const bool has_file = !mapping.path.empty();
  const auto overlaps_file = [&](const os::CodeMapping& known) {
    return !known.path.empty() && known.start < mapping.end && mapping.start < known.end;
  };
  if (!has_file && std::ranges::none_of(*entry.mappings, overlaps_file)) return;
  if (entry.mappings->size() >= kMaxMappings) entry.is_outdated = true;
  if (entry.is_outdated) return;
  // The kernel maps the program first. Its own name for it is cut short, and may be a script's.
  if (entry.mappings->empty() && entry.started != 0 && !entry.is_fork) entry.name = base_name(mapping.path);
  if (entry.mappings.use_count() > 1)
    entry.mappings = std::make_shared<std::vector<os::CodeMapping>>(*entry.mappings);
  std::erase_if(*entry.mappings, [&](const os::CodeMapping& known) {
    return mapping.start <= known.start && known.end <= mapping.end && (has_file || known.path.empty());
  });
  entry.mappings->push_back(mapping);
}

Census::Entry* Census::look_up(ProcessId id) {
  const auto known = entries_.find(id);
  if (known != entries_.end() && !known->second.is_outdated) return &known->second;
  std::optional<Entry> read = read_(id);
  if (!read && known == entries_.end()) return nullptr;
  if (!read)
    read = {.parent = known->second.parent, .name = known->second.name, .threads = known->second.threads};
  read->version = ++last_version_;
  return &(entries_[id] = std::move(*read));
}

const Census::Entry* Census::find(ProcessId id) const {
  const auto known = entries_.find(id);
  return known != entries_.end() ? &known->second : nullptr;
}

void Census::distrust_all() {
  for (auto& [id, entry] : entries_) entry.is_outdated = true;
}

void Census::forget_ended(Nanos time, const std::function<void(ProcessId, ThreadId, Nanos)>& on_end) {
  for (; !ends_.empty() && ends_.front().time < time; ends_.pop_front()) {
    const End& end = ends_.front();
    const auto entry = entries_.find(end.process);
    if (entry == entries_.end()) continue;
    std::map<ThreadId, Thread>& threads = entry->second.threads;
    // The id may be another thread's by now.
    if (const auto thread = threads.find(end.thread);
        thread == threads.end() || thread->second.ended != end.time)
      continue;
    threads.erase(end.thread);
    if (threads.empty()) entries_.erase(entry);
    on_end(end.process, end.thread, end.time);
  }
}

void Census::keep_only(const std::vector<ProcessId>& members) {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const bool is_absent = !std::ranges::binary_search(members, entry->first);
    const bool was_absent = std::exchange(entry->second.was_absent, is_absent);
    entry = is_absent && was_absent ? entries_.erase(entry) : std::next(entry);
  }
}

std::optional<Census::Entry> read_census_entry(ProcessId id) {
  // A thread of the kernel, and a process that is exiting, have only their first thread's name.
  const Result<os::ProcessDescription> description = os::describe_process(id);
  Census::Entry entry{.parent = description ? description->parent : 0,
                      .name = description ? description->name : os::thread_name(id, id)};
  if (entry.name.empty()) return std::nullopt;
  if (description) *entry.mappings = os::memory_layout(id).value_or({}).code;
  if (description && description->thread_count > 1) {
    for (const ThreadId thread : os::threads_of(id)) entry.threads[thread];
  } else {
    entry.threads[id].name = os::thread_name(id, id);
  }
  entry.mapped_by = entry.read_at = os::monotonic_time();
  return entry;
}

}  // namespace nfr::jfr
