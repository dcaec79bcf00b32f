// Tells the recorder of the process and its threads.

#include <cstring>

#include "agent/agent_state.hpp"
#include "runtime/agent/hook_port.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::agent {

constinit RingWriter g_ring;

namespace {

// Address space, not memory: the program touches only what lies unread at one time.
constexpr size_t kRingSize = size_t{16} << 20;

struct Beginning {
  const ProcessDescription& process;
  Nanos interval;
};

size_t size_of_ring(agent_port::SharedMemory memory) {
  return memory.size - (kHasHooks ? memory.size / HookControl::kHeapShare : 0);
}

// The recorder finds the process described by the time that it sees the ring.
void begin_ring(agent_port::SharedMemory memory, const void* argument) {
  const auto& [process, interval] = *static_cast<const Beginning*>(argument);
  const RingWriter ring(memory.start, size_of_ring(memory));
  ring.format(interval);
  begin_hooks(*ring.control(),
              std::span(static_cast<char*>(memory.start), memory.size).subspan(size_of_ring(memory)));

  const size_t executable_size = std::strlen(process.executable) + 1;
  const size_t directory_size = std::strlen(process.directory) + 1;
  const size_t text_size = executable_size + directory_size + process.arguments_size;
  auto* record = ring.reserve<ProcessStartRecord>(text_size);
  if (record == nullptr) return;
  *record = {os::monotonic_time(),
             process.process,
             process.parent,
             process.forked,
             static_cast<uint32_t>(text_size),
             process.forked ? kForkBeforeExec : kind_of_program(process.started_as)};
  auto* text = reinterpret_cast<char*>(record + 1);
  text += copy_text(text, executable_size, process.executable);
  text += copy_text(text, directory_size, process.directory);
  std::memcpy(text, process.arguments, process.arguments_size);
  RingWriter::commit(record);
}

template <typename Record>
Record* reserve_if_recording() {
  return is_recording() ? g_ring.reserve<Record>() : nullptr;
}

}  // namespace

size_t copy_text(char* to, size_t size, const char* from) {
  size_t length = 0;
  for (; length + 1 < size && from[length] != '\0'; length++) to[length] = from[length];
  to[length] = '\0';
  return length + 1;
}

bool is_recording() {
  const RingControl* control = g_ring.control();
  return control != nullptr && control->closed.load(std::memory_order_relaxed) == 0 &&
         !agent_port::is_cut(control->lifeline.load(std::memory_order_relaxed));
}

void on_fork_without_recording() {
  leave_hooks();
  g_ring = {};
}

bool on_process_start(const ProcessDescription& process, Nanos first_interval) {
  const std::optional<Nanos> interval = process.forked ? interval_at_fork() : first_interval;
  if (!interval) return false;
  const Beginning beginning{process, *interval};
  on_fork_without_recording();
  const agent_port::SharedMemory memory =
      agent_port::share_with_recorder(kHasHooks ? 2 * kRingSize : kRingSize, begin_ring, &beginning);
  if (memory.start == nullptr) return false;
  g_ring = RingWriter(memory.start, size_of_ring(memory));
  forget_told_modules();
  return true;
}

void on_program_loaded() { tell_of_modules(ThreadContext{nullptr}); }

void on_thread_start(AgentThread& thread, ThreadId parent, const char* name) {
  thread.sent_stack.known = 0;
  thread.untold_time = 0;
  thread.has_recorder_timer = false;
  if (auto* record = reserve_if_recording<ThreadStartRecord>()) {
    record->time = os::monotonic_time();
    record->thread = thread.id;
    record->parent = parent;
    copy_text(record->name, sizeof record->name, name);
    RingWriter::commit(record);
  }
  start_timer(thread);
}

void on_thread_name(ThreadId thread, const char* name) {
  if (auto* record = reserve_if_recording<ThreadNameRecord>()) {
    record->thread = thread;
    copy_text(record->name, sizeof record->name, name);
    RingWriter::commit(record);
  }
}

void before_fork() {
  plan_fork();
  if (auto* record = reserve_if_recording<ForkRecord>()) {
    record->time = os::monotonic_time();
    RingWriter::commit(record);
  }
}

void on_exit(std::optional<int> status) {
  if (auto* record = reserve_if_recording<ExitRecord>()) {
    record->status = status ? *status : ExitRecord::kUnknownStatus;
    RingWriter::commit(record);
  }
}

void before_exec(bool is_own, const char* static_path) {
  const char* slash = std::strrchr(static_path, '/');
  if (auto* record = reserve_if_recording<ExecRecord>()) {
    record->is_own = is_own ? 1 : 0;
    copy_text(record->static_name, sizeof record->static_name, slash != nullptr ? slash + 1 : static_path);
    RingWriter::commit(record);
  }
}

void on_process_end(Nanos cpu_time) {
  if (auto* record = reserve_if_recording<ProcessEndRecord>()) {
    record->cpu_time = cpu_time;
    RingWriter::commit(record);
  }
}

void welcome_recorder_timers(bool is_welcome) {
  if (g_ring.control() != nullptr) g_ring.control()->welcomes_timers = is_welcome ? 1 : 0;
}

bool has_recorder_timers() { return is_recording() && g_ring.control()->has_timers != 0; }

uint32_t recorder_timer_tag() { return g_ring.control() != nullptr ? g_ring.control()->timer_tag.load() : 0; }

void on_thread_end(const AgentThread& thread, Nanos user_time, Nanos system_time) {
  if (auto* record = reserve_if_recording<ThreadEndRecord>()) {
    *record = {os::monotonic_time(), thread.id, user_time, system_time};
    RingWriter::commit(record);
  }
}

}  // namespace nfr::agent
