#include "jfr/stacks/named_place.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace nfr::jfr {

int32_t PlaceNumbers::add(PoolKey function, uint64_t address) {
  int32_t& place = last_places_[static_cast<uint32_t>(function)];
  new_places_.emplace_back(function, address);
  return ++place;
}

// They are text, since the JDK fails on any array in an event, and an event for each would take twice the
// room.
void PlaceNumbers::take_new(const std::function<void(const events::CodeAddresses&)>& write) {
  if (new_places_.empty()) return;
  std::ranges::stable_sort(new_places_, {}, &std::pair<PoolKey, uint64_t>::first);
  std::string text;
  for (size_t at = 0; at < new_places_.size(); at++) {
    const auto [function, address] = new_places_[at];
    text += at > 0 && new_places_[at - 1].first == function
                ? fmt::format(",{:x}", address)
                : fmt::format("{}{:x}:{:x}", at > 0 ? " " : "", static_cast<uint32_t>(function), address);
  }
  write({text});
  new_places_ = decltype(new_places_)();
}

void NamedPlace::add_frame(PoolKey method, int line, FrameType type, int32_t frame_place) {
  Constants::put_frame(bytes, method, line, frame_place, type);
  if (count++ == 0 && type == FrameType::kInlined) inlined = method;
  function = method;
  place = frame_place;
}

// A frame ends in its place and one byte of type.
void NamedPlace::append_without_place(std::string& frames) const {
  frames.append(bytes, 0, bytes.size() - 1 - varint_size(static_cast<uint32_t>(place)));
  frames += '\0';
  frames += bytes.back();
}

NamedPlace encode_place(Constants& constants, PlaceNumbers& numbers, const CodeOwner& module,
                        std::span<const SourceFrame> frames, std::optional<uint64_t> address) {
  NamedPlace named;
  named.is_hidden = module.is_hidden;
  for (const SourceFrame& source : frames) {
    const FunctionName& name = source.function;
    const PoolKey method = constants.method({module.module, module.build_id, source.file, module.is_hidden},
                                            name.qualified, name.parameters);
    const FrameType type = source.inlined ? FrameType::kInlined
                           : name.is_cpp  ? FrameType::kCpp
                                          : FrameType::kNative;
    named.add_frame(method, source.line, type,
                    address && &source == &frames.back() ? numbers.add(method, *address) : 0);
    named.is_unnamed = source.is_unnamed;
  }
  return named;
}

}  // namespace nfr::jfr
