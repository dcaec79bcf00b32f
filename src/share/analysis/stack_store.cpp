#include "analysis/stack_store.hpp"

#include "analysis/own_code.hpp"
#include "analysis/saturating.hpp"

namespace nfr::analysis {

bool StackStore::Order::operator()(const std::vector<Frame>& left, const std::vector<Frame>& right) const {
  const auto key = [](const Frame& frame) {
    return std::tuple(frame.function, uint32_t{frame.detail.line}, frame.detail.source,
                      uint32_t{frame.detail.is_inlined});
  };
  return std::ranges::lexicographical_compare(left, right, {}, key, key);
}

StackId StackStore::intern(std::vector<Frame> frames, std::optional<StackId> site) {
  const auto [entry, is_new] = ids_.try_emplace(std::move(frames), static_cast<StackId>(stacks_.size()));
  if (is_new) stacks_.push_back({&entry->first, site.value_or(entry->second)});
  return entry->second;
}

StackId StackStore::Reader::stack_of(const consumer::Datum& event) {
  constexpr size_t kSiteDepth = 5;
  const uint64_t key = event["stackTrace"].key().value_or(0);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  std::vector<FunctionId> places;
  std::vector<FrameDetail> details;
  const Result<bool> is_truncated = decoder_.decode(key, places, &details);
  if (!is_truncated) status_ = is_truncated.error();
  if (places.empty() || is_truncated.value_or(true))
    places.push_back(places.empty() ? FunctionTable::kNoStack : FunctionTable::kTruncated);
  details.resize(places.size());
  for (auto id = static_cast<FunctionId>(interned_.size()); id < decoder_.functions().size(); id++) {
    const Function& function = decoder_.functions()[id];
    const uint32_t source = store_.sources.intern(decoder_.source_of(id));
    interned_.push_back({store_.functions.intern(function), {.source = source}});
    is_own_.push_back(!decoder_.is_hidden(id) && is_own_code(function, store_.sources[source].file));
  }
  std::vector<Frame> frames;
  std::vector<Frame> site;
  for (size_t at = 0; at < places.size(); at++) {
    Frame& frame = frames.emplace_back(Frame{interned_[places[at]].function, details[at]});
    frame.detail.source = interned_[places[at]].detail.source;
    const bool is_recursion = !site.empty() && site.back().function == frame.function;
    if (is_own_[places[at]] && !is_recursion && site.size() < kSiteDepth) site.push_back(frame);
  }
  if (site.empty()) site.push_back(frames[0]);
  const StackId site_id = store_.intern(std::move(site), std::nullopt);
  return known_[key] = store_.intern(std::move(frames), site_id);
}

void SiteTally::add(StackId stack, int64_t amount) {
  amounts_[stack] = saturating_add(amounts_[stack], amount);
}

std::vector<SiteTally::Entry> SiteTally::ranked(const StackStore& stacks) const {
  std::map<StackId, size_t> places;
  std::vector<Entry> entries;
  for (const auto& [stack, amount] : amounts_) {
    const auto [place, is_new] = places.try_emplace(stacks.site_of(stack), entries.size());
    Entry& entry = is_new ? entries.emplace_back(Entry{place->first, stack}) : entries[place->second];
    if (amount > amounts_.at(entry.stack)) entry.stack = stack;
    entry.amount = saturating_add(entry.amount, amount);
  }
  std::ranges::stable_sort(entries, std::greater<>(), &Entry::amount);
  return entries;
}

}  // namespace nfr::analysis
