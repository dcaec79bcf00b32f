#include "jfr/consumer/references.hpp"

#include <algorithm>

namespace nfr::consumer {

void Reach::note(const Type& type, uint64_t key) {
  if (places_[pools_.metadata().index_of(type)].try_emplace(key, constants_.size()).second)
    constants_.push_back({&type, key, pools_.find(&type, key)});
}

// Not by recursion, since a chain of constants can be as long as the chunk.
void Reach::follow() {
  while (followed_ < constants_.size()) {
    const Constant constant = constants_[followed_++];
    ByteReader in(constant.bytes);
    if (!in.at_end())
      for_each_reference(in, *constant.type, [this](const Type& x, uint64_t key) { note(x, key); });
  }
}

void Reach::add_value(const Type& type, ByteSpan bytes) {
  ByteReader in(bytes);
  for_each_reference(in, type, [this](const Type& named, uint64_t key) { note(named, key); });
  follow();
}

void Reach::add_constant(const Type& type, uint64_t key) {
  note(type, key);
  follow();
}

void Reach::find_gaps() {
  has_gap_.assign(constants_.size(), false);
  std::vector<size_t> pending;
  // Each is a constant, and one that names it.
  std::vector<std::pair<size_t, size_t>> users;
  for (size_t place = 0; place < constants_.size(); place++) {
    const Constant& constant = constants_[place];
    if (ByteReader in(constant.bytes); !in.at_end()) {
      for_each_reference(in, *constant.type, [&](const Type& type, uint64_t key) {
        users.emplace_back(place_of(type, key), place);
      });
    } else if (constant.key != 0) {
      has_gap_[place] = true;
      pending.push_back(place);
    }
  }
  std::sort(users.begin(), users.end());
  while (!pending.empty()) {
    const size_t place = pending.back();
    pending.pop_back();
    auto use = std::lower_bound(users.begin(), users.end(), std::pair<size_t, size_t>(place, 0));
    for (; use != users.end() && use->first == place; ++use) {
      if (!has_gap_[use->second]) pending.push_back(use->second);
      has_gap_[use->second] = true;
    }
  }
}

bool Reach::is_complete(const Type& type, ByteSpan bytes) const {
  bool complete = true;
  ByteReader in(bytes);
  for_each_reference(in, type,
                     [&](const Type& named, uint64_t key) { complete &= !has_gap_[place_of(named, key)]; });
  return complete;
}

}  // namespace nfr::consumer
