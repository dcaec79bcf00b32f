#pragma once

#include <optional>
#include <vector>

#include "runtime/ids.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// What the recorder needs of a program or library, whatever its format. It is a view of bytes that may be cut
// short or damaged: what is out of bounds reads as absent. Addresses are the file's own, before the loader's
// bias.
class ObjectFile {
 public:
  // A part of the file that the loader maps.
  struct LoadedSegment {
    Address address = 0;
    uint64_t memory_size = 0;
    uint64_t file_offset = 0;
    uint64_t file_size = 0;
    bool is_code = false;
  };

  virtual ~ObjectFile() = default;

  ByteSpan bytes() const { return bytes_; }
  const std::vector<LoadedSegment>& loaded_segments() const { return loaded_segments_; }
  // From `address` to the end of the file's part of its segment.
  ByteSpan bytes_at(Address address) const;
  bool is_code(Address address) const;
  // The extent of the loaded segments.
  Address lowest_address() const;
  Address highest_address() const;

  // What to add to the file's addresses when its code at `file_offset` is mapped at `start`. Of segments
  // that begin in one page of the file, it takes the first.
  virtual std::optional<Address> bias_of_mapping(Address start, uint64_t file_offset) const;
  // Whether the loader maps the page at `file_offset` to `address`, for any segment.
  bool has_mapping(Address address, uint64_t file_offset) const;
  // Whether the file has instructions for some address of the range.
  bool has_code_in(Address start, Address end) const;
  // Empty if it has none.
  virtual ByteSpan build_id() const { return {}; }
  // Whether `head`, the start of a loaded image, is this file's.
  virtual bool has_head(ByteSpan head) const = 0;

 protected:
  explicit ObjectFile(ByteSpan bytes) : bytes_(bytes) {}
  ObjectFile(const ObjectFile&) = default;
  ObjectFile& operator=(const ObjectFile&) = default;

  void add_loaded_segment(const LoadedSegment& segment) { loaded_segments_.push_back(segment); }

 private:
  ByteSpan bytes_;
  std::vector<LoadedSegment> loaded_segments_;
};

}  // namespace nfr
