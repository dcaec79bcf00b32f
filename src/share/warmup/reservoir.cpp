#include "warmup/reservoir.hpp"

#include "utilities/calendar.hpp"

namespace nfr::warmup {
namespace {

constexpr size_t kMaxKinds = 256;
constexpr size_t kMaxKind = 200;
// A request is never kept less often than once in so many, so the sample follows the traffic.
constexpr uint64_t kRarest = 1000;

size_t weight_of(std::string_view bytes) { return bytes.size() + 2 * kMaxKind; }

}  // namespace

Reservoir::Kind* Reservoir::find(std::string_view kind) {
  if (const auto known = kinds_.find(kind); known != kinds_.end()) return &known->second;
  return kinds_.size() < kMaxKinds && kind.size() <= kMaxKind ? &kinds_[std::string(kind)] : nullptr;
}

bool Reservoir::offer(std::string_view kind, std::string_view bytes) {
  Kind* sample = find(kind);
  if (sample == nullptr) return false;
  sample->offered = std::min(sample->offered + 1, kRarest * per_kind_);
  const bool has_room = sample->kept.size() < per_kind_;
  const size_t place = has_room ? sample->kept.size() : random_() % sample->offered;
  if (place >= per_kind_) return false;
  const size_t total = bytes_ - (has_room ? 0 : weight_of(sample->kept[place]->bytes)) + weight_of(bytes);
  if (total > kMaxBytes) return false;
  auto request = std::make_shared<const Request>(Request{std::string(kind), std::string(bytes), wall_time()});
  (has_room ? sample->kept.emplace_back() : sample->kept[place]) = std::move(request);
  bytes_ = total;
  return true;
}

void Reservoir::add_earlier(const Requests& requests) {
  for (const auto& request : requests) {
    Kind* sample = find(request->kind);
    if (sample == nullptr || sample->kept.size() >= per_kind_ ||
        bytes_ + weight_of(request->bytes) > kMaxBytes)
      continue;
    sample->kept.push_back(request);
    sample->offered++;
    bytes_ += weight_of(request->bytes);
  }
}

Requests Reservoir::requests() const {
  Requests all;
  for (size_t turn = 0, before = SIZE_MAX; before != all.size(); turn++) {
    before = all.size();
    for (const auto& [name, sample] : kinds_) {
      if (turn < sample.kept.size()) all.push_back(sample.kept[turn]);
    }
  }
  return all;
}

}  // namespace nfr::warmup
