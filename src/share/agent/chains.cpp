#include "agent/chains.hpp"

#include "agent/agent_state.hpp"
#include "interpreters/interpreter.hpp"
#include "runtime/cpu/stack_copy.hpp"
#include "runtime/host/crash_protection.hpp"

namespace nfr::agent {
namespace {

using namespace interpreters;

// The first that the program has loaded. It is complete while g_interpreter_module, its dynamic section, is
// not 0.
constinit Interpreter g_interpreter;
constinit std::atomic<Address> g_interpreter_module;
constinit ToldCodes g_told_code = {};
constinit bool g_has_told_code = false;

bool is_resident(Address address) {
  bool is_readable = false;
  // A guard page may be in memory too.
  if ((agent_port::resident_blocks(address & ~(kBlock - 1), 1) & 1) != 0)
    is_readable = ThreadCrashProtection::call(
        [&] { static_cast<void>(*reinterpret_cast<const volatile char*>(address)); });
  return is_readable;
}

struct Sender {
  ThreadId thread;
  uint32_t sent = 0;
};

bool send_code(void*, const CodeSource& code, Memory& memory) {
  auto* record = g_ring.reserve<CodeRecord>(code.parts_size());
  if (record == nullptr) return false;
  g_has_told_code = true;
  // Protected once more, so that a fault cannot leave the record unfinished.
  const bool is_copied =
      ThreadCrashProtection::call([&] { code.copy_parts(memory, reinterpret_cast<char*>(record + 1)); });
  if (is_copied) record->head = code.head;
  RingWriter::commit(record);
  return is_copied;
}

bool send_frames(void* context, std::span<const ChainFrame> frames) {
  auto& sender = *static_cast<Sender*>(context);
  auto* record = g_ring.reserve<ChainFramesRecord>(frames.size_bytes());
  if (record == nullptr) return false;
  *record = {sender.thread, sender.sent, static_cast<uint32_t>(frames.size())};
  sender.sent += record->count;
  pd_copy_words(record + 1, frames.data(), frames.size_bytes());
  RingWriter::commit(record);
  return true;
}

// Apart from its caller, so that only a program with an interpreter needs the stack for it.
[[gnu::noinline]] ChainSummary walk_protected(AgentThread& thread, const Frame& top, StackRange stack) {
  Memory memory(is_resident);
  Sender sender{thread.id};
  ChainBuilder chain(memory, g_told_code, {send_code, send_frames, &sender});
  const ThreadPlace place{agent_port::own_thread_handle(), false,  stack.start,
                          stack.start + stack.size,        top.pc, {top.registers, kCpuAbi.register_count},
                          thread.interpreter_hint};
  if (!ThreadCrashProtection::call([&] { walk_chain(g_interpreter, place, memory, chain); }))
    thread.interpreter_hint = 0;
  return chain.summary;
}

}  // namespace

void look_for_interpreter(agent_port::ModuleHandle module) {
  if (g_interpreter_module != 0) return;
  Memory memory(is_resident);
  Interpreter found = identify({agent_port::find_export, module}, memory);
  if (!found.is_readable()) return;
  // A module's dynamic section follows its code.
  const LoadedModule loaded = agent_port::describe_module(module);
  found.code_start = loaded.header;
  found.code_end = loaded.dynamic_section;
  g_interpreter = found;
  g_interpreter_module = loaded.dynamic_section;
}

void forget_interpreter_in(Address dynamic_section) {
  g_interpreter_module.compare_exchange_strong(dynamic_section, 0);
}

void forget_told_code() {
  for (size_t index = 0; index < kToldCodes && g_has_told_code; index++) g_told_code[index] = 0;
  g_has_told_code = false;
}

ChainSummary send_chain(AgentThread& thread, const ThreadContext& context, const Frame& top,
                        StackRange stack) {
  if (g_interpreter_module.load(std::memory_order_acquire) == 0) return {};
  return agent_port::can_catch_faults(context, true) ? walk_protected(thread, top, stack)
                                                     : ChainSummary{0, ChainEnd::kTorn};
}

void send_event_chain(uint64_t end_ticks, StackRange stack) {
  if (g_interpreter_module.load(std::memory_order_acquire) == 0 || !is_recording()) return;
  const auto send = [&](AgentThread& thread) {
    const ChainSummary chain = send_chain(thread, ThreadContext{nullptr}, Frame{}, stack);
    if (auto* record = g_ring.reserve<EventChainRecord>()) {
      *record = {thread.id, end_ticks, chain};
      RingWriter::commit(record);
    }
  };
  agent_port::run_uninterrupted(
      [](AgentThread& thread, const void* call) { (*static_cast<decltype(&send)>(call))(thread); }, &send);
}

}  // namespace nfr::agent
