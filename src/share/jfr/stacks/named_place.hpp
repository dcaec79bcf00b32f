#pragma once

#include "jfr/recorder/constants.hpp"
#include "symbols/module_names.hpp"

namespace nfr::jfr {

// Numbers the addresses in each function of one chunk, from 1. A frame holds that number, its place, in one
// byte where the address would take three or four. The addresses go into nfr.CodeAddresses events.
class PlaceNumbers {
 public:
  int32_t add(PoolKey function, uint64_t address);
  // Calls write(event) if there are new ones.
  void take_new(const std::function<void(const events::CodeAddresses&)>& write);

 private:
  HashMap<uint64_t, int32_t> last_places_;
  // Each a function and an address.
  std::vector<std::pair<PoolKey, uint64_t>> new_places_;
};

// The frames at one address, as a stack holds them: more than one where calls were inlined.
struct NamedPlace {
  std::string bytes;
  uint32_t count = 0;
  // The function that holds the code, and the innermost one that is inlined there, if any.
  PoolKey function = PoolKey::kNull;
  PoolKey inlined = PoolKey::kNull;
  // Of the last frame. 0 if its address is not recorded.
  int32_t place = 0;
  bool is_unnamed = false;
  bool is_hidden = false;

  // Innermost first.
  void add_frame(PoolKey method, int line, FrameType type, int32_t frame_place = 0);
  // For a sample's first frame. Its place is kept in the event, or each address would need a stack of its
  // own.
  void append_without_place(std::string& frames) const;
};

// `address` is empty if only the function's is known.
NamedPlace encode_place(Constants& constants, PlaceNumbers& numbers, const CodeOwner& module,
                        std::span<const SourceFrame> frames, std::optional<uint64_t> address);

}  // namespace nfr::jfr
