#pragma once

#include "jfr/sources/hooks/heap_ledger.hpp"
#include "jfr/sources/hooks/lock_writer.hpp"
#include "transport/ring_reader.hpp"

namespace nfr::jfr {

// What the hooks need of the agent's connection that they are part of.
class CaptureReader {
 public:
  virtual ~CaptureReader() = default;

  enum class Start : uint8_t { kInterrupted, kInHook, kInAllocator };
  virtual StackId resolve(const CapturedStack& captured, ByteSpan stack, Start start,
                          RecordedProcess& process, Pipeline& pipeline) = 0;
  // As the recorder's clock has it.
  virtual Nanos plausible(Nanos time) const = 0;
};

// What the hooks of all agents share.
struct HookContext {
  HookSettings settings{};
  HeapLedgers ledgers;
  // By module: the name of an allocator's function that it defines, or nothing.
  HashMap<ModuleId, std::string> allocators;
};

// The heap, lock and I/O records of one agent. They are untrusted, as its others are.
class HookConnection {
 public:
  HookConnection(RingReader& ring, CaptureReader& captures, HookContext& context);

  void on_process_start(Nanos time, Nanos clock_offset);
  // For the modules that the program starts with, in the loader's order.
  void on_module(const Module& module, RecordedProcess& process, Pipeline& pipeline);
  void apply_settings();
  // False if the record is not one of the hooks', or is malformed.
  bool handle(RecordKind kind, ByteSpan bytes, RecordedProcess& process, Pipeline& pipeline);
  void report_losses(Pipeline& pipeline);

  // The ring must have been drained. `end` is empty while the process runs.
  void write_heap(RecordedProcess& process, std::string_view end, Pipeline& pipeline);
  void end_heap(bool has_forked);

 private:
  bool on_allocation(const AllocationRecord& record, ByteSpan stack, RecordedProcess& process,
                     Pipeline& pipeline);
  bool on_slow_call(const SlowCallRecord& record, ByteSpan stack, RecordedProcess& process,
                    Pipeline& pipeline);
  template <typename Record>
  std::optional<LockWriter::Event> lock_event(const Record& record, Nanos time, ByteSpan stack,
                                              RecordedProcess& process, Pipeline& pipeline);
  std::span<const HeapSlot> heap_slots() const;

  RingReader& ring_;
  CaptureReader& captures_;
  HookContext& context_;
  std::shared_ptr<HeapLedger> ledger_;
  LockWriter locks_;
  Nanos start_time_ = 0;
  Nanos clock_offset_ = 0;
  // Empty unless the program has an allocator that the hooks do not see.
  std::string heap_problem_;
};

}  // namespace nfr::jfr
