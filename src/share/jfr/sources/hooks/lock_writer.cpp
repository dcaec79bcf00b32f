#include "jfr/sources/hooks/lock_writer.hpp"

#include <fmt/format.h>

#include "symbols/demangle.hpp"
#include "symbols/symbol_search.hpp"

namespace nfr::jfr {
namespace {

constexpr size_t kMaxRemembered = 4096;
constexpr size_t kMaxUnproven = 64;

enum class FutexUse : uint8_t { kMutex, kOther, kUnknown };

// Only a name can tell a mutex from a condition variable or a channel.
FutexUse use_by(const Stack& stack) {
  constexpr size_t kFramesOfLock = 3;
  FutexUse use = FutexUse::kUnknown;
  for (const StackFrame& frame :
       std::span(stack.frames).first(std::min(stack.frames.size(), kFramesOfLock))) {
    const std::string_view name =
        frame.kind == FrameKind::kNative ? stack.module_of(frame)->own_symbol_at(frame.offset) : "";
    if (name.find("lock_contended") != std::string_view::npos) return FutexUse::kMutex;
    if (!name.empty() && &frame == &stack.frames.front()) use = FutexUse::kOther;
  }
  return use;
}

}  // namespace

std::string LockWriter::name_of(const Event& event, const RecordedProcess& process) {
  if (const MappedModule* mapped = process.address_space.reported().find(event.lock)) {
    if (variables_.size() > kMaxRemembered) variables_.clear();
    const Address address = event.lock - mapped->bias;
    const auto [entry, is_new] = variables_.try_emplace({mapped->module->id(), address});
    if (const auto variable = is_new ? find_variable(mapped->module->elf(), address) : std::nullopt) {
      entry.value() = demangle(variable->name).qualified;
      if (address != variable->start) entry.value() += fmt::format("+{:#x}", address - variable->start);
    }
    if (!entry->second.empty()) return entry->second;
  }
  return event.kind == LockKind::kMutex       ? "pthread_mutex_t"
         : event.kind == LockKind::kReadWrite ? "pthread_rwlock_t"
                                              : "std::sync::Mutex";
}

void LockWriter::write_wait(const Event& wait, SharedThreadLabel holder, const RecordedProcess& process,
                            Pipeline& pipeline) {
  const FutexUse use = wait.kind == LockKind::kFutex ? use_by(*wait.stack) : FutexUse::kMutex;
  if (wait.kind == LockKind::kFutex) {
    if (is_mutex_.size() > kMaxRemembered) is_mutex_.clear();
    is_mutex_[wait.lock] = use == FutexUse::kMutex;
    for (const Event& release : unproven_releases_) {
      if (release.lock == wait.lock && use == FutexUse::kMutex) write_held(release, process, pipeline);
    }
    std::erase_if(unproven_releases_, [&](const Event& release) { return release.lock == wait.lock; });
  }
  if (use == FutexUse::kOther) return;
  pipeline.stacks.with_keys(
      wait.stack, LeafPlace::kInStack,
      [&writer = pipeline.writer, wait, use, holder = std::move(holder),
       name = use == FutexUse::kMutex ? name_of(wait, process) : "futex"](const Stack&,
                                                                          const StackKeys& keys) {
        const PoolKey thread = wait.thread->key(writer);
        const PoolKey type = writer.constants().type(name);
        const auto address = static_cast<int64_t>(wait.lock);
        if (use == FutexUse::kUnknown)
          return writer.write(wait.time, events::ThreadPark{wait.weight, thread, keys.stack, type, INT64_MIN,
                                                            INT64_MIN, address});
        writer.write(wait.time, events::JavaMonitorEnter{
                                    wait.weight, thread, keys.stack, type,
                                    holder != nullptr ? holder->key(writer) : PoolKey::kNull, address});
      });
}

void LockWriter::write_release(const Event& release, const RecordedProcess& process, Pipeline& pipeline) {
  const auto known = is_mutex_.find(release.lock);
  if (release.kind != LockKind::kFutex || (known != is_mutex_.end() && known->second))
    return write_held(release, process, pipeline);
  if (unproven_releases_.size() == kMaxUnproven) unproven_releases_.erase(unproven_releases_.begin());
  unproven_releases_.push_back(release);
}

void LockWriter::write_held(const Event& release, const RecordedProcess& process, Pipeline& pipeline) {
  pipeline.stacks.with_keys(
      release.stack, LeafPlace::kInStack,
      [&writer = pipeline.writer, release, name = name_of(release, process)](const Stack&,
                                                                             const StackKeys& keys) {
        writer.write(release.time,
                     events::LockHeld{release.thread->key(writer), keys.stack, writer.constants().type(name),
                                      static_cast<int64_t>(release.lock), release.weight});
      });
}

}  // namespace nfr::jfr
