#include "jfr/service/outlets/outlet_set.hpp"

namespace nfr::jfr {

Status OutletSet::open(const Recording& recording, const OutletHost& host) {
  auto pusher = recording.options.push.is_on() ? open_pusher(recording, host) : nullptr;
  if (!pusher) return Error{"push: " + pusher.error().with_remedy()};
  auto listener = recording.options.listen.is_on() ? open_listener(recording, host) : nullptr;
  if (!listener) return Error{"listen: " + listener.error().with_remedy()};
  if (*pusher != nullptr) entries_.push_back({recording.id, std::move(*pusher)});
  if (*listener != nullptr) entries_.push_back({recording.id, std::move(*listener)});
  return {};
}

void OutletSet::on_chunk(const Recording& recording, const std::shared_ptr<const StoredChunk>& chunk) {
  for (const Entry& entry : entries_) {
    if (entry.recording == recording.id) entry.outlet->on_chunk(chunk);
  }
}

void OutletSet::close(const Recording& recording) {
  for (Entry& entry : entries_) {
    if (entry.recording == recording.id && !std::exchange(entry.is_closed, true)) entry.outlet->on_close();
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.is_closed && !entry.outlet->is_busy(); });
}

void OutletSet::pause() {
  for (const Entry& entry : entries_) entry.outlet->pause();
}

void OutletSet::finish() {
  for (Entry& entry : entries_) {
    if (!std::exchange(entry.is_closed, true)) entry.outlet->on_close();
  }
  for (const Entry& entry : entries_) entry.outlet->finish();
  entries_.clear();
}

void OutletSet::add_waits(os::WaitSet& waits) const {
  for (const Entry& entry : entries_) entry.outlet->add_waits(waits);
}

void OutletSet::step(const os::WaitSet& waits) {
  for (const Entry& entry : entries_) entry.outlet->step(waits);
  std::erase_if(entries_, [](const Entry& entry) { return entry.is_closed && !entry.outlet->is_busy(); });
}

std::string OutletSet::describe(const Recording& recording) const {
  std::string text;
  for (const Entry& entry : entries_) {
    if (entry.recording == recording.id) text += entry.outlet->describe() + '\n';
  }
  return text;
}

void OutletSet::add_metrics(std::vector<Metric>& metrics) const {
  for (const Entry& entry : entries_) entry.outlet->add_metrics(metrics);
}

}  // namespace nfr::jfr
