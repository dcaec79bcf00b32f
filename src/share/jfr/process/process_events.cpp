#include "jfr/process/process_events.hpp"

#include "jfr/process/process_titles.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

// From the start of its page, as a list of mappings has it.
ObjectFile::LoadedSegment code_segment_of(const ObjectFile& file) {
  constexpr Address kSmallestPage = 4096;
  for (const ObjectFile::LoadedSegment& segment : file.loaded_segments()) {
    const Address excess = segment.address % kSmallestPage;
    if (segment.is_code)
      return {.address = segment.address - excess, .file_offset = segment.file_offset - excess};
  }
  return {.address = file.lowest_address()};
}

}  // namespace

void ProcessEvents::on_program_start(RecordedProcess& process, Nanos time) {
  writer_.write(time, events::ProcessStart{.pid = process.id,
                                           .directory = process.program.directory,
                                           .command = process.program.command,
                                           .parent_pid = process.program.parent,
                                           .forked = process.program.forked});
}

// Its last sighting gives it a row and a lifetime, even if its start is not in the recording.
void ProcessEvents::on_process_end(RecordedProcess& process, Nanos time) {
  const auto last_end = last_thread_ends_.find(process.id);
  if (last_end != last_thread_ends_.end() && process.threads.empty()) time = last_end->second;
  write_listing(process, writer_, time);
  std::erase_if(last_thread_ends_, [&](const auto& entry) {
    return entry.first == process.id || !processes_.contains(entry.first);
  });
}

void ProcessEvents::on_thread_start(RecordedProcess& process, RecordedThread& thread,
                                    const RecordedThread* parent, Nanos time) {
  last_thread_ends_.erase(process.id);
  if (!settings_[TypeId::kThreadStart].enabled) return;
  const PoolKey key = thread.label->key(writer_);
  const PoolKey parent_key = parent != nullptr ? parent->label->key(writer_) : PoolKey::kNull;
  writer_.write(time, events::ThreadStart{.event_thread = key, .thread = key, .parent_thread = parent_key});
}

void ProcessEvents::on_thread_end(RecordedProcess& process, RecordedThread& thread, std::optional<CpuTimes>,
                                  Nanos time) {
  if (process.threads.size() == 1) last_thread_ends_[process.id] = time;
  if (!settings_[TypeId::kThreadEnd].enabled) return;
  const PoolKey key = thread.label->key(writer_);
  writer_.write(time, events::ThreadEnd{key, key});
}

void ProcessEvents::on_new_modules(const RecordedProcess& process, Nanos time) {
  if (!settings_[TypeId::kNativeLibrary].enabled) return;
  auto& written = libraries_written_.in(writer_);
  for (const ModuleMap* modules : {&process.address_space.reported(), &process.address_space.observed()}) {
    for (const MappedModule& mapped : modules->modules()) {
      if (!written.emplace(mapped.module->id(), true).second) continue;
      const std::string build_id = to_hex(mapped.module->file().build_id());
      const ObjectFile::LoadedSegment code = code_segment_of(mapped.module->file());
      const auto base = static_cast<int64_t>(mapped.start);
      writer_.write(time, events::NativeLibrary{mapped.module->path(), base, static_cast<int64_t>(mapped.end),
                                                build_id, process.id});
      writer_.write(time, events::CodeSegment{writer_.constants().symbol(build_id), base,
                                              static_cast<int64_t>(mapped.bias + code.address),
                                              static_cast<int64_t>(code.address),
                                              static_cast<int64_t>(code.file_offset)});
    }
  }
}

void ProcessEvents::write_starts() {
  for (auto& [id, process] : processes_.all()) {
    if (process.program_started != 0) on_program_start(process, process.program_started);
    for (auto& [thread_id, thread] : process.threads) {
      if (thread.started != 0) on_thread_start(process, thread, nullptr, thread.started);
    }
  }
}

void ProcessEvents::write_libraries(Nanos now) {
  for (const auto& [id, process] : processes_.all()) on_new_modules(process, now);
}

}  // namespace nfr::jfr
