#include "jfr/process/process_table.hpp"

#include "utilities/log.hpp"

namespace nfr::jfr {

RecordedProcess* ProcessTable::find(ProcessId id) {
  const auto found = processes_.find(id);
  return found == processes_.end() ? nullptr : &found->second;
}

RecordedProcess& ProcessTable::add_process(ProcessId id, ProgramStart program) {
  NFR_ASSERT(!processes_.contains(id));
  RecordedProcess& process = processes_[id];
  process.id = id;
  process.order = processes_added_++;
  process.program = std::move(program);
  if (auto watch = watches_exits_ ? os::watch_exit(id) : Error{}) process.exit_watch = std::move(*watch);
  return process;
}

RecordedProcess& ProcessTable::start_program(ProcessId id, ProgramStart program, Nanos time) {
  // An earlier process had its id.
  if (program.forked) end_process(id, time);
  RecordedProcess& process = contains(id) ? *find(id) : add_process(id, {});
  end_threads(process, time);
  const RecordedProcess* parent = program.forked && program.parent != id ? find(program.parent) : nullptr;
  if (parent != nullptr) {
    process.address_space = parent->address_space;
  } else {
    process.address_space.forget_program();
  }
  process.generated_code = {};
  process.interpreter = {};
  process.has_agent = process.has_announced_exec = false;
  process.agent_obstacle = {};
  process.hooks_module.reset();
  if (!process.cover) process.source_reason.clear();
  log_debug("process {}, child of {}, {} {}", id, program.parent, program.forked ? "is a fork of" : "runs",
            program.name);
  process.program = std::move(program);
  process.program_started = time;
  process.title.clear();
  for (ProcessListener* listener : listeners_) listener->on_program_start(process, time);
  return process;
}

void ProcessTable::end_process(ProcessId id, Nanos time) {
  RecordedProcess* process = find(id);
  if (process == nullptr) return;
  for (ProcessListener* listener : listeners_) listener->on_process_end(*process, time);
  end_threads(*process, time);
  log_debug("process {} has ended after {} ms of CPU", id, process->times.own.total() / kMillisecond);
  processes_.erase(id);
}

RecordedThread& ProcessTable::thread(RecordedProcess& process, ThreadId id) {
  if (const auto known = process.threads.find(id); known != process.threads.end()) return known->second;
  rename_thread(process, id, process.program.name);
  return process.threads[id];
}

void ProcessTable::start_thread(RecordedProcess& process, ThreadId id, ThreadId parent, std::string_view name,
                                Nanos time) {
  if (process.threads.contains(id) && process.threads[id].started != 0)
    end_thread(process, id, std::nullopt, time);
  // Its creator may have named it before it ran.
  if (!process.threads.contains(id)) rename_thread(process, id, name);
  RecordedThread& started = process.threads[id];
  started.started = started.last_sample = time;
  process.thread_changes++;
  const RecordedThread* creator = process.threads.contains(parent) ? &process.threads[parent] : nullptr;
  for (ProcessListener* listener : listeners_) listener->on_thread_start(process, started, creator, time);
}

void ProcessTable::rename_thread(RecordedProcess& process, ThreadId id, std::string_view name) {
  // First, so that no thread is left without one if memory runs out.
  auto label = std::make_shared<ThreadLabel>(std::string(name), id, process.program.name, process.id,
                                             process.placement);
  RecordedThread& renamed = process.threads[id];
  renamed.id = id;
  renamed.label = std::move(label);
  renamed.name = name;
  process.thread_changes++;
}

void ProcessTable::end_thread(RecordedProcess& process, ThreadId id, std::optional<CpuTimes> times,
                              Nanos time) {
  RecordedThread& ended = thread(process, id);
  for (ProcessListener* listener : listeners_) listener->on_thread_end(process, ended, times, time);
  process.threads.erase(id);
  process.thread_changes++;
}

void ProcessTable::end_threads(RecordedProcess& process, Nanos time) {
  while (!process.threads.empty()) end_thread(process, process.threads.begin()->first, std::nullopt, time);
}

void ProcessTable::notice_modules(RecordedProcess& process, Nanos time) {
  if (!process.address_space.take_news()) return;
  for (ProcessListener* listener : listeners_) listener->on_new_modules(process, time);
}

}  // namespace nfr::jfr
