#pragma once

#include <functional>

#include "jfr/stacks/background_namer.hpp"
#include "jfr/stacks/interpreter_registry.hpp"
#include "jfr/stacks/named_place.hpp"
#include "jfr/stacks/stack_table.hpp"

namespace nfr::jfr {

// Names stacks and puts them into the open chunk's pools. It alone makes their keys. An event whose stack has
// an address without a name yet waits here, while the names are read in the background and the rings are
// drained.
class StackWriter {
 public:
  // Debug files are looked for in `debug_directories`, then in the system's.
  StackWriter(ChunkWriter& writer, StackTable& stacks, const std::vector<std::string>& debug_directories);

  // Calls write(stack, keys), now or later and perhaps in a later chunk. So that must own all that it uses,
  // and hold no key.
  template <typename Write>
  void with_keys(const StackId& stack, LeafPlace leaf, Write write) {
    if (const std::optional<StackKeys> keys = keys_of(*stack, leaf)) return write(*stack, *keys);
    hold({stack, leaf, std::move(write)});
  }
  // Whether both have been written already, and have the same names and lines.
  bool look_alike(const Stack& first, const Stack& second) const;

  // Once a round. It never waits for names.
  void poll();
  // Writes the events that are held for debug data. False if some still are after waiting that long for it.
  bool catch_up(Nanos patience);
  // Looks again for the names of generated code that events wait for. Code that was first seen before
  // `too_old` goes without.
  void retry_awaited(Nanos too_old);

  // It says which functions are marked as hidden.
  void set_interpreters(const InterpreterRegistry& interpreters) { interpreters_ = &interpreters; }
  // Between chunks. Inlined calls count.
  void set_depth(size_t frames) { depth_ = frames; }
  // Waits for the names that are being read. What was read or refused under another limit is decided anew.
  void set_debug_memory(uint64_t limit);
  // Whether debug data has been left unread for lack of memory, although some was allowed.
  bool has_lost_lines() const { return has_lost_lines_; }
  // Why debug data could not be used, each told once.
  std::vector<std::string> take_problems() { return std::exchange(problems_, {}); }
  bool is_naming() const { return namer_.is_busy(); }
  // Waits for the names that are being read.
  void release_caches();
  // For when memory has run out: the held events get no stack.
  void abandon();

 private:
  using Write = std::function<void(const Stack&, const StackKeys&)>;

  struct Names {
    // By module, which is 0 for the kernel, and offset. One that has been asked for has no frames yet.
    HashMap<std::pair<uint64_t, uint64_t>, NamedPlace> places = dense_map<decltype(places)>();
    HashMap<ModuleId, bool> modules_asked_for;
    PlaceNumbers numbers;
  };

  struct HeldEvent {
    StackId stack;
    LeafPlace leaf;
    Write write;
  };

  std::optional<StackKeys> keys_of(const Stack& stack, LeafPlace leaf);
  std::optional<StackKeys> encode(const Stack& stack, LeafPlace leaf);
  bool awaits_names(const Stack& stack) const;
  const NamedPlace& place_of(const Stack& stack, const StackFrame& frame);
  const NamedPlace& place_of(const InterpretedCode& code, const StackFrame& frame);
  void hold(HeldEvent event);
  void start_naming();
  bool finish_naming(Nanos patience);
  void learn(const BackgroundNamer::Request& answer);
  void write_held();

  ChunkWriter& writer_;
  StackTable& stacks_;
  const InterpreterRegistry* interpreters_ = nullptr;
  // Under a tight limit, neither a thread's stack nor held events are worth their memory.
  const bool may_use_thread_;
  size_t depth_ = 1;
  PerChunk<Names> names_;
  NamedPlace label_;
  std::string encoded_;

  std::vector<HeldEvent> held_;
  size_t held_bytes_ = 0;
  std::vector<HeldEvent> awaiting_;
  Nanos awaited_too_old_ = 0;
  const size_t most_held_bytes_;
  // For the next batch.
  BackgroundNamer::Batch wanted_;
  bool wants_new_module_ = false;
  bool has_lost_lines_ = false;
  std::vector<std::string> problems_;
  BackgroundNamer namer_;
};

}  // namespace nfr::jfr
