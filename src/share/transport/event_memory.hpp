#pragma once

// The memory through which a program's own events reach a recorder. A program makes it with its first type,
// and its forked children go on using it. Neither side trusts it: a program keeps its own record of its types
// and blocks. Changing any layout here needs a new kVersion.
//
// A thread takes a free block, fills it with records, seals it, and takes the next. The recorder reads the
// blocks in the order in which they were taken, sealed or not, and frees the sealed ones.

#include <algorithm>
#include <atomic>

#include "runtime/ids.hpp"
#include "utilities/glob.hpp"
#include "utilities/time.hpp"

namespace nfr {

// What a recording wants of a type. Times are in nanoseconds.
struct EventTypeSettings {
  bool is_enabled = false;
  bool has_stack = false;
  Nanos threshold = 0;
  // At most that many in each window, or with 0 any number.
  uint32_t throttle_count = 0;
  Nanos throttle_window = 0;
  // 0 leaves it to the program.
  Nanos period = 0;
};

struct EventRule {
  enum class Setting : uint32_t { kEnabled, kStackTrace, kThreshold, kThrottle, kPeriod };

  uint32_t recording = 0;
  Setting setting = Setting::kEnabled;
  int64_t value = 0;
  // Of a throttle.
  Nanos window = 0;
  // A glob, for the whole name or its last part. It need not end in a NUL.
  char pattern[208] = {};

  std::string_view pattern_text() const {
    return {pattern, static_cast<size_t>(std::find(pattern, std::end(pattern), '\0') - pattern)};
  }
  bool matches(std::string_view name) const {
    const size_t last_part = name.rfind('.') + 1;
    return matches_glob(pattern_text(), name) ||
           pattern_text() == std::string_view(name.data() + last_part, name.size() - last_part);
  }
};

struct EventRules {
  static constexpr uint32_t kMaxCount = 256;

  // The last rule that matches holds within a recording. A type gets the most that any recording wants.
  EventTypeSettings resolve(std::string_view name, const EventTypeSettings& defaults) const;

  uint32_t recordings = 0;
  uint32_t count = 0;
  EventRule rules[kMaxCount];
};

// How a type is recorded at present. Times are in ticks of the events' clock, but for the period.
struct alignas(64) EventSwitch {
  static constexpr uint32_t kEnabled = 1;
  static constexpr uint32_t kWithStack = 2;
  static constexpr uint32_t kThrottled = 4;

  void set(const EventTypeSettings& settings, uint32_t ticks_per_millisecond);

  // 0 while it is off.
  std::atomic<uint32_t> flags;
  std::atomic<uint32_t> throttle_count;
  std::atomic<uint64_t> threshold;
  std::atomic<uint64_t> throttle_window;
  std::atomic<Nanos> period;
  // The window's number, above the events in it.
  std::atomic<uint64_t> throttle_state;
  std::atomic<uint64_t> throttled;

  // Within EventMemory::definitions. The size is stored last, and is 0 until then.
  uint32_t definition_start;
  std::atomic<uint32_t> definition_size;
};

// Followed by the type's name, label, description and category, and for each field by its kind as a byte, its
// name and its label. Each text ends in a NUL.
struct EventDefinition {
  static constexpr uint32_t kMaxFields = 900;

  Nanos threshold;
  uint32_t flags;
  uint32_t field_count;
};

struct alignas(64) EventBlock {
  static constexpr size_t kSize = 8 << 10;
  // A large record takes neighbouring blocks as one.
  static constexpr uint32_t kMaxRun = 16;
  enum class State : uint32_t { kUnused, kOpen, kSealed };

  std::atomic<State> state;
  uint32_t run;
  // Bytes of whole records: those written, and those that a recorder has read.
  std::atomic<uint32_t> used;
  uint32_t consumed;
  uint64_t ticket;
  // As the process knows them.
  int32_t process;
  int32_t thread;
  char thread_name[16];
};

// Followed by a word for each field. For a string that is its length, and its bytes follow, padded to a word.
// With kHasStack, an EventStack and the stack's bytes come last.
struct EventRecord {
  static constexpr uint16_t kHasStack = 1;
  static constexpr uint64_t kNullString = ~uint64_t{0};
  // Longer ones are cut. All of an event's strings may have twice that.
  static constexpr uint32_t kMaxStringLength = 16 << 10;
  static constexpr uint64_t kWasCut = uint64_t{1} << 32;

  uint32_t size;
  uint16_t type;
  uint16_t flags;
  uint64_t start;
  uint64_t end;
};

struct EventStack {
  uint64_t pc;
  uint64_t stack_pointer;
  uint64_t frame_pointer;
};

struct EventMemory {
  static constexpr uint32_t kMagic = 0x6e667245;
  static constexpr uint32_t kVersion = 1;
  static constexpr uint32_t kMaxTypes = 4096;
  static constexpr uint32_t kBlocks = 8192;

  // Stored last.
  std::atomic<uint32_t> magic;
  uint32_t version;
  uint32_t word_size;
  // Times are readings of pd_cycle_counter(), and not of os::monotonic_time().
  uint32_t uses_cycle_counter;

  // From the one recorder that reads: a number of its choice, and when it last looked.
  std::atomic<uint64_t> reader;
  std::atomic<Nanos> heartbeat;
  std::atomic<uint32_t> ticks_per_millisecond;
  // The program has turned all types off, since the recorder had long stopped reading.
  std::atomic<uint32_t> has_given_up;

  std::atomic<uint32_t> type_count;
  std::atomic<uint32_t> definitions_size;
  alignas(64) std::atomic<uint64_t> tickets;
  std::atomic<uint64_t> lost_events;
  std::atomic<uint64_t> lost_bytes;
  // A bit for each block that is taken. The lowest are used first, so few pages are ever touched.
  std::atomic<uint64_t> taken[kBlocks / 64];

  EventRules rules;
  EventSwitch switches[kMaxTypes];
  char definitions[2 << 20];
  EventBlock blocks[kBlocks];
  alignas(4096) char records[kBlocks][EventBlock::kSize];
};

inline EventTypeSettings EventRules::resolve(std::string_view name, const EventTypeSettings& defaults) const {
  EventTypeSettings all;
  for (uint32_t recording = 0; recording < std::min(recordings, kMaxCount); recording++) {
    EventTypeSettings one = defaults;
    for (uint32_t at = 0; at < std::min(count, kMaxCount); at++) {
      const EventRule& rule = rules[at];
      if (rule.recording != recording || !rule.matches(name)) continue;
      switch (rule.setting) {
        case EventRule::Setting::kEnabled: one.is_enabled = rule.value != 0; break;
        case EventRule::Setting::kStackTrace: one.has_stack = rule.value != 0; break;
        case EventRule::Setting::kThreshold: one.threshold = rule.value; break;
        case EventRule::Setting::kPeriod: one.period = rule.value; break;
        case EventRule::Setting::kThrottle:
          one.throttle_count = static_cast<uint32_t>(rule.value);
          one.throttle_window = rule.window;
      }
    }
    if (!one.is_enabled) continue;
    if (!all.is_enabled) all = one;
    all.has_stack |= one.has_stack;
    all.threshold = std::min(all.threshold, one.threshold);
    all.period = std::min(all.period, one.period);
    const auto rate = [](const EventTypeSettings& settings) {
      return settings.throttle_count == 0
                 ? 1e30
                 : settings.throttle_count /
                       static_cast<double>(std::max<Nanos>(settings.throttle_window, 1));
    };
    if (rate(one) <= rate(all)) continue;
    all.throttle_count = one.throttle_count;
    all.throttle_window = one.throttle_window;
  }
  return all;
}

inline void EventSwitch::set(const EventTypeSettings& settings, uint32_t ticks_per_millisecond) {
  const auto ticks = [&](Nanos time) {
    return static_cast<uint64_t>(static_cast<double>(std::clamp<Nanos>(time, 0, 1000 * kDay)) / kMillisecond *
                                 std::min(ticks_per_millisecond, 20'000'000U));
  };
  threshold = ticks(settings.threshold);
  throttle_count = settings.throttle_count;
  throttle_window = ticks(settings.throttle_window);
  period = settings.period;
  flags = !settings.is_enabled ? 0
                               : kEnabled | (settings.has_stack ? kWithStack : 0) |
                                     (settings.throttle_count > 0 ? kThrottled : 0);
}

}  // namespace nfr
