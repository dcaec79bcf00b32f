#include "symbols/object_file.hpp"

#include <algorithm>

namespace nfr {

ByteSpan ObjectFile::bytes_at(Address address) const {
  for (const LoadedSegment& segment : loaded_segments_) {
    if (address - segment.address < segment.file_size)
      return slice_from(slice(bytes_, segment.file_offset, segment.file_size), address - segment.address);
  }
  return {};
}

bool ObjectFile::is_code(Address address) const {
  return std::ranges::any_of(loaded_segments_, [&](const LoadedSegment& segment) {
    return segment.is_code && address - segment.address < segment.memory_size;
  });
}

Address ObjectFile::lowest_address() const {
  return loaded_segments_.empty() ? 0 : loaded_segments_.front().address;
}

Address ObjectFile::highest_address() const {
  Address highest = 0;
  for (const LoadedSegment& segment : loaded_segments_)
    highest = std::max(highest, static_cast<Address>(segment.address + segment.memory_size));
  return highest;
}

std::optional<Address> ObjectFile::bias_of_mapping(Address start, uint64_t file_offset) const {
  constexpr uint64_t kSmallestPage = 4096;
  std::optional<Address> bias;
  for (const LoadedSegment& segment : loaded_segments_) {
    if (file_offset >= segment.file_offset + segment.file_size) continue;
    // The page in which one segment ends is far more often mapped for code that begins in it.
    const bool begins_here = segment.is_code && segment.file_offset - file_offset < kSmallestPage;
    // Only the head of a file is reported without being code.
    if (begins_here || (!bias && (segment.is_code || file_offset == 0)))
      bias = static_cast<Address>(start - file_offset + segment.file_offset - segment.address);
    if (begins_here) break;
  }
  return bias;
}

bool ObjectFile::has_mapping(Address address, uint64_t file_offset) const {
  return std::ranges::any_of(loaded_segments_, [&](const LoadedSegment& segment) {
    return static_cast<Address>(address - file_offset) ==
               static_cast<Address>(segment.address - segment.file_offset) &&
           file_offset < segment.file_offset + segment.file_size;
  });
}

bool ObjectFile::has_code_in(Address start, Address end) const {
  return std::ranges::any_of(loaded_segments_, [&](const LoadedSegment& segment) {
    return segment.is_code && segment.address < end && start < segment.address + segment.file_size;
  });
}

}  // namespace nfr
