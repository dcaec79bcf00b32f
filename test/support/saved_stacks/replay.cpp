#include <fmt/format.h>

#include <ctime>
#include <deque>

#include "support/damage.hpp"
#include "support/saved_stacks/saved_stacks.hpp"

namespace nfr::test {
namespace {

constexpr size_t kMaxFrames = 65536;
constexpr size_t kDamagedWalks = 20000;
constexpr int kTimedRounds = 5;
constexpr std::clock_t kRoundLength = CLOCKS_PER_SEC / 25;

// Plain libunwind, as a profiler without a walker of its own would use it. Its time includes the two
// changes of the signal mask with which it guards its cache in every step.
class Oracle {
 public:
  explicit Oracle(const SavedStacks& saved) : saved_(saved) {
    while (cursors_.size() < saved.maps.size()) cursors_.emplace_back(LibunwindCursor::Caching::kOn);
  }

  // Whether it reached the root.
  bool walk(const SavedStack& stack) {
    addresses_.clear();
    LibunwindCursor& cursor = cursors_[stack.map];
    if (!cursor.start(stack.sample.top, stack.sample, saved_.maps[stack.map])) return false;
    LibunwindCursor::Step step = LibunwindCursor::Step::kMoved;
    for (; step == LibunwindCursor::Step::kMoved && addresses_.size() < kMaxFrames; step = cursor.step())
      addresses_.push_back(cursor.pc());
    return step == LibunwindCursor::Step::kReachedRoot;
  }

  // The sampled address, then return addresses.
  const std::vector<Address>& addresses() const { return addresses_; }

 private:
  const SavedStacks& saved_;
  std::deque<LibunwindCursor> cursors_;
  std::vector<Address> addresses_;
};

std::optional<FrameEntry> entry_at(Address pc, const ModuleMap& map) {
  const MappedModule* mapped = map.find(pc);
  return mapped != nullptr ? mapped->module->frame_table().find(pc - mapped->bias) : std::nullopt;
}

// The walker reports a caller one byte before its return address, unless no call put that address there.
std::vector<Address> as_frames(const std::vector<Address>& addresses, const ModuleMap& map) {
  std::vector<Address> frames;
  bool interrupted = true;
  for (const Address address : addresses) {
    const std::optional<FrameEntry> entry = entry_at(interrupted ? address : address - 1, map);
    const bool is_signal_return = entry && entry->is_signal_frame;
    const bool is_planted = !entry && entry_at(address, map);
    frames.push_back(interrupted || is_signal_return || is_planted ? address : address - 1);
    interrupted = is_signal_return;
  }
  return frames;
}

std::string place(Address pc, const ModuleMap& map) {
  const MappedModule* mapped = map.find(pc);
  return mapped != nullptr ? fmt::format("{}+{:#x}", mapped->module->name(), pc - mapped->bias)
                           : fmt::format("{:#x}", pc);
}

// Empty if they agree.
std::string disagreement(const Walk& walk, const std::vector<Address>& expected, bool expected_is_whole,
                         const ModuleMap& map) {
  for (size_t i = 0; i < expected.size(); i++) {
    if (i < walk.frames.size() && walk.frames[i].pc == expected[i]) continue;
    return fmt::format("frame {} is {} by libunwind and {} by the walker", i, place(expected[i], map),
                       i < walk.frames.size() ? place(walk.frames[i].pc, map) : "missing");
  }
  if (expected_is_whole && (!walk.reached_root || walk.frames.size() != expected.size()))
    return fmt::format("only libunwind takes {} for the root", place(expected.back(), map));
  return {};
}

// The best of several rounds, since whatever else the machine does can only add time.
template <typename WalkOne>
double nanos_per_stack(const SavedStacks& saved, WalkOne walk_one) {
  double best = 0;
  for (int round = 0; round < kTimedRounds; round++) {
    const std::clock_t start = std::clock();
    std::clock_t spent = 0;
    size_t walks = 0;
    for (; spent < kRoundLength; spent = std::clock() - start) {
      for (const SavedStack& stack : saved.stacks) walk_one(stack);
      walks += saved.stacks.size();
    }
    const double nanos = static_cast<double>(spent) / CLOCKS_PER_SEC * kSecond / static_cast<double>(walks);
    best = round == 0 ? nanos : std::min(best, nanos);
  }
  return best;
}

// `bytes` is made anew for each sample, so that a sanitizer knows where the stack ends.
StackSample damaged(StackSample sample, const ModuleMap& map, std::vector<uint8_t>& bytes, Random& random) {
  const size_t size = random.one_in(8) ? random.below(sample.stack.size()) : sample.stack.size();
  bytes = std::vector<uint8_t>(sample.stack.begin(), sample.stack.begin() + static_cast<ptrdiff_t>(size));
  sample.stack = bytes;
  if (random.one_in(4)) sample.top.pc = misleading_word(sample, map, random);
  for (Address& value : sample.top.registers) {
    if (random.one_in(8)) value = misleading_word(sample, map, random);
  }
  const size_t words = size / sizeof(Address);
  for (uint64_t left = random.below(std::min<size_t>(words / 8, 256)); left > 0; left--) {
    const Address word = misleading_word(sample, map, random);
    std::memcpy(&bytes[random.below(words) * sizeof word], &word, sizeof word);
  }
  damage_bytes(bytes, random);
  if (random.one_in(32)) sample.stack_address = random.awkward();
  return sample;
}

}  // namespace

bool compare(const SavedStacks& saved) {
  Walker walker;
  Oracle oracle(saved);
  size_t frames = 0, whole = 0, partial = 0, disagreed = 0, reached_root = 0;
  for (const SavedStack& stack : saved.stacks) {
    const ModuleMap& map = saved.maps[stack.map];
    const Walk& walk = walker.walk(stack.sample, map, kMaxFrames);
    const bool is_whole = oracle.walk(stack);
    const std::string problem = disagreement(walk, as_frames(oracle.addresses(), map), is_whole, map);
    if (!problem.empty()) fmt::print(stderr, "stack {}: {}\n", whole + partial + disagreed, problem);
    (!problem.empty() ? disagreed : is_whole ? whole : partial)++;
    frames += oracle.addresses().size();
    reached_root += walk.reached_root ? 1 : 0;
  }
  fmt::print(R"({{"stacks": {}, "frames": {}, "agreed": {}, "agreed_until_libunwind_stopped": {}, )"
             R"("disagreed": {}, "walker_reached_root": {}}})"
             "\n",
             saved.stacks.size(), frames, whole, partial, disagreed, reached_root);
  return disagreed == 0;
}

bool bench(const SavedStacks& saved) {
  Walker walker;
  Oracle oracle(saved);
  const auto by_walker = [&](const SavedStack& stack) {
    return walker.walk(stack.sample, saved.maps[stack.map], kMaxFrames).frames.size();
  };
  const auto by_libunwind = [&](const SavedStack& stack) { return oracle.walk(stack); };
  // This first pass also warms both caches.
  size_t frames = 0;
  for (const SavedStack& stack : saved.stacks) {
    frames += by_walker(stack);
    by_libunwind(stack);
  }
  const double fast = nanos_per_stack(saved, by_walker);
  const double slow = nanos_per_stack(saved, by_libunwind);
  fmt::print(R"({{"stacks": {}, "frames": {}, "walker_ns_per_stack": {:.1f}, )"
             R"("libunwind_ns_per_stack": {:.1f}, "ratio": {:.2f}}})"
             "\n",
             saved.stacks.size(), frames, fast, slow, slow / fast);
  return true;
}

bool mutate(const SavedStacks& saved) {
  Walker walker;
  std::vector<uint8_t> bytes;
  size_t frames = 0, failures = 0;
  for (size_t seed = 0; seed < kDamagedWalks; seed++) {
    Random random(seed);
    const SavedStack& stack = saved.stacks[seed % saved.stacks.size()];
    const ModuleMap& map = saved.maps[stack.map];
    const StackSample sample = damaged(stack.sample, map, bytes, random);
    const size_t most_frames = 1 + random.below(1024);
    const Walk& walk = walker.walk(sample, map, most_frames);
    frames += walk.frames.size();
    if (const std::string_view problem = broken_promise(walk, sample, map, most_frames); !problem.empty()) {
      fmt::print(stderr, "seed {}: {}\n", seed, problem);
      failures++;
    }
  }
  fmt::print("{{\"walks\": {}, \"frames\": {}, \"failures\": {}}}\n", kDamagedWalks, frames, failures);
  return failures == 0;
}

}  // namespace nfr::test
