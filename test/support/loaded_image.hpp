#pragma once

#include <algorithm>

#include "symbols/elf_file.hpp"
#include "symbols/memory_image.hpp"

namespace nfr::test {

// A library's segments as a loader lays them out, without any relocation.
struct LoadedImage {
  static constexpr Address kBias = 0x1000'0000;

  explicit LoadedImage(const ElfFile& file) : memory(file.highest_address()) {
    for (const elf::Segment& segment : file.segments()) {
      if (segment.type == elf::kLoad)
        std::ranges::copy(file.bytes_at(segment.address), &memory[segment.address]);
    }
  }

  std::vector<uint8_t> rebuild() const {
    return image_from_memory(kBias, [&](Address address, std::span<uint8_t> buffer) {
      const ByteSpan rest = slice_from(memory, address - kBias);
      const size_t size = std::min(rest.size(), buffer.size());
      std::copy_n(rest.begin(), size, buffer.begin());
      return size;
    });
  }

  std::vector<uint8_t> memory;
};

}  // namespace nfr::test
