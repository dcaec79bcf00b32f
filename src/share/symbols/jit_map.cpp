#include "symbols/jit_map.hpp"

#include <algorithm>

#include "runtime/machine/clock.hpp"
#include "runtime/process/process_memory.hpp"
#include "utilities/units.hpp"

namespace nfr {
namespace {

constexpr size_t kComparedSize = 4 * kKilobyte;
constexpr size_t kReadSize = 64 * kKilobyte;
// At one go, so that a huge list cannot stall the recorder.
constexpr int kMaxReads = 256;
constexpr Nanos kRetryPeriod = 100 * kMillisecond;
// The search for a jitdump file reads all mappings, so its period doubles that often.
constexpr int kMaxDoublings = 6;

}  // namespace

bool JitMap::is_map_as_read() {
  return map_->read_at(0, head_.size()).value_or("") == head_ &&
         map_->read_at(offset_ - tail_.size(), tail_.size()).value_or("") == tail_;
}

void JitMap::read_map() {
  if (!is_map_as_read()) {
    map_names_ = {};
    offset_ = 0;
    head_ = tail_ = "";
  }
  is_map_lagging_ = true;
  for (int reads = 0; is_map_lagging_ && reads < kMaxReads; reads++) {
    const std::string text = map_->read_at(offset_, kReadSize).value_or("");
    map_names_.append(text);
    if (offset_ < kComparedSize) head_ += text.substr(0, kComparedSize - head_.size());
    tail_ += text;
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kComparedSize));
    offset_ += text.size();
    is_map_lagging_ = text.size() == kReadSize;
  }
}

void JitMap::open_files(Nanos now) {
  // Another file may have taken its name. One that has only been deleted is still right.
  if (now >= next_map_opening_) {
    next_map_opening_ = now + kRetryPeriod;
    if (Result<File> opened = os::open_generated_code_list(process_)) map_ = std::move(*opened);
  }
  if (!dump_ && now >= next_dump_opening_) {
    next_dump_opening_ = now + (kRetryPeriod << std::min(dump_openings_++, kMaxDoublings));
    if (Result<File> opened = os::open_jit_dump(process_)) dump_ = std::move(*opened);
  }
}

void JitMap::read_again() {
  if (map_) read_map();
  if (dump_) {
    is_dump_lagging_ = !dump_reader_.read_on(
        [&](uint64_t offset, size_t size) { return dump_->read_at(offset, size).value_or(""); }, dump_names_);
  }
}

std::string_view JitMap::find(Address address, Nanos time) {
  if (time >= last_read_) {
    last_read_ = os::monotonic_time();
    open_files(last_read_);
    read_again();
  }
  const std::string_view name = is_map_lagging_ ? std::string_view() : map_names_.find(address);
  return !name.empty() || is_dump_lagging_ ? name : dump_names_.find(address, time);
}

}  // namespace nfr
