#include "report/print/event_format.hpp"

#include <charconv>

#include "analysis/well_known.hpp"

namespace nfr::report {

void EventFormat::begin_chunk(const consumer::Chunk& chunk) {
  utc_offset_ = chunk.metadata().utc_offset();
  chunk_start_ = chunk.outline().bytes.data();
  remembered_.clear();
  remembered_texts_.clear();
  for (auto& [key, text] : recent_stacks_) key = 0;
}

bool EventFormat::append(const consumer::Datum& event, std::span<const consumer::Datum> substitutes,
                         bool is_first) {
  substitutes_ = substitutes;
  event_start_ = out.size();
  is_refused_ = false;
  write_event(event, is_first);
  return goes_on();
}

void EventFormat::write_nested(const consumer::Datum& value, size_t indent) {
  constexpr size_t kMaxRemembered = 8 << 20;
  constexpr size_t kMaxRememberedEach = 8 << 10;
  // Stacks are many, so they take each other's places.
  const bool is_constant = value.key() && !value.type()->fields.empty() && indent <= UINT8_MAX;
  const bool recurs = is_constant && !value.type()->fields.back().is_array;
  const uint64_t key = static_cast<uint64_t>(value.bytes().data() - chunk_start_) << 8 | indent;
  auto& [stack_key, stack_text] = recent_stacks_[MixingHash()(key) % recent_stacks_.size()];
  if (is_constant && key == stack_key) {
    out += stack_text;
    return;
  }
  if (const auto known = recurs ? remembered_.find(key) : remembered_.end(); known != remembered_.end()) {
    out.append(remembered_texts_, known->second.start, known->second.size);
    return;
  }

  const std::pair place(value.bytes().data(), value.type());
  is_refused_ |=
      path_.size() == kMaxNesting || (value.key() && std::ranges::find(path_, place) != path_.end());
  if (!goes_on()) return;
  const size_t start = out.size();
  path_.push_back(place);
  write_struct(value, indent);
  path_.pop_back();

  const size_t size = out.size() - start;
  if (is_constant && !recurs && !is_refused_ && size <= 2 * kMaxRememberedEach) {
    stack_key = key;
    stack_text.assign(out, start);
  }
  if (!recurs || is_refused_ || size > kMaxRememberedEach) return;
  if (remembered_texts_.size() + size > kMaxRemembered) {
    remembered_.clear();
    remembered_texts_.clear();
  }
  remembered_[key] = {static_cast<uint32_t>(remembered_texts_.size()), static_cast<uint32_t>(size)};
  remembered_texts_.append(out, start);
}

uint64_t EventFormat::shown_items(const consumer::Datum& array) const {
  return analysis::well_known(array.type()) == analysis::WellKnown::kFrame
             ? std::min<uint64_t>(array.size(), stack_depth_)
             : array.size();
}

void EventFormat::append_integer(const consumer::Datum& value) {
  char digits[24];
  const int64_t number = value.integer();
  out.append(digits, value.is_unsigned()
                         ? std::to_chars(digits, std::end(digits), static_cast<uint64_t>(number)).ptr
                         : std::to_chars(digits, std::end(digits), number).ptr);
}

}  // namespace nfr::report
