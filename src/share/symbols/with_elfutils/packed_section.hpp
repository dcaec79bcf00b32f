#pragma once

#include <vector>

#include "symbols/elf_file.hpp"

namespace nfr {

// The content of a section, which may be compressed with zlib or zstd, or in the older form of .zdebug.
class PackedSection {
 public:
  PackedSection(const ElfFile& file, const elf::Section& section);

  bool is_packed() const { return method_ != Method::kNone; }
  // Unpacked. 0 if the method is unknown, or the claim cannot be true.
  uint64_t size() const;
  // Of one that is packed. `target` has that size. False if the content is damaged.
  bool unpack_into(std::span<uint8_t> target) const;

 private:
  enum class Method { kNone, kZlib, kZstd, kUnknown };

  Method method_ = Method::kNone;
  ByteSpan bytes_;
  uint64_t size_ = 0;
};

// Empty if it is damaged, or larger than `limit` or the memory allows.
std::vector<uint8_t> unpack_xz(ByteSpan packed, size_t limit);

}  // namespace nfr
