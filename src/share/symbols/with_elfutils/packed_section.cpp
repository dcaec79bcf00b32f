#include "symbols/with_elfutils/packed_section.hpp"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "runtime/memory_reserve.hpp"

namespace nfr {

PackedSection::PackedSection(const ElfFile& file, const elf::Section& section) {
  ByteReader in(file.content(section));
  if ((section.flags & elf::kCompressedSection) != 0) {
    const uint64_t type = file.read_number(in, 4);
    method_ = type == elf::kZlibCompression   ? Method::kZlib
              : type == elf::kZstdCompression ? Method::kZstd
                                              : Method::kUnknown;
    in.bytes(file.word_size() - 4);
    size_ = file.read_word(in);
    // The alignment.
    file.read_word(in);
  } else if (file.name_of(section).starts_with(".zdebug")) {
    method_ = as_text(in.bytes(4)) == "ZLIB" ? Method::kZlib : Method::kUnknown;
    size_ = in.big_endian(8);
  } else {
    size_ = in.remaining();
  }
  bytes_ = in.rest();
}

uint64_t PackedSection::size() const {
  // Neither method can do better.
  const uint64_t best_ratio = method_ == Method::kZstd ? 32768 : 1032;
  return method_ != Method::kUnknown && size_ / best_ratio <= bytes_.size() ? size_ : 0;
}

bool PackedSection::unpack_into(std::span<uint8_t> target) const {
  if (method_ == Method::kZstd)
    return ZSTD_decompress(target.data(), target.size(), bytes_.data(), bytes_.size()) == target.size();
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater != nullptr &&
         libdeflate_zlib_decompress(inflater.get(), bytes_.data(), bytes_.size(), target.data(),
                                    target.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

// The size stands only at the end of the stream, so the room grows until it is enough.
std::vector<uint8_t> unpack_xz(ByteSpan packed, size_t limit) {
  constexpr size_t kUsualRatio = 8;
  for (size_t room = std::min(packed.size() + 1, limit / kUsualRatio) * kUsualRatio;
       room <= limit && os::may_allocate(room); room *= 2) {
    std::vector<uint8_t> content(room);
    // The strongest preset has a dictionary of 64 MB, of which only what is written is touched.
    uint64_t memory = uint64_t{80} << 20;
    size_t read = 0;
    size_t written = 0;
    const lzma_ret result = lzma_stream_buffer_decode(
        &memory, 0, nullptr, packed.data(), &read, packed.size(), content.data(), &written, content.size());
    if (result == LZMA_BUF_ERROR) continue;
    content.resize(result == LZMA_OK ? written : 0);
    content.shrink_to_fit();
    return content;
  }
  return {};
}

}  // namespace nfr
