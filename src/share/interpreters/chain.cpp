#include "interpreters/chain.hpp"

#include <algorithm>
#include <bit>

namespace nfr::interpreters {
namespace {

// Of a table of lines, only so much is compared, besides its size.
constexpr uint32_t kComparedLines = 128;

uint64_t mix(uint64_t state, uint64_t word) { return (std::rotl(state, 29) ^ word) * 0x9e3779b97f4a7c15; }

}  // namespace

void CodeSource::set(CodePart part, Address start, uint64_t size, uint8_t width) {
  parts[part] = start;
  head.sizes[part] = static_cast<uint32_t>(
      std::min<uint64_t>(size, part >= kLines ? CodeHead::kMaxTableSize : CodeHead::kMaxTextSize));
  head.widths[part] = width;
}

size_t CodeSource::parts_size() const {
  size_t size = 0;
  for (const uint32_t part : head.sizes) size += part;
  return size;
}

void CodeSource::copy_parts(Memory& memory, char* to) const {
  for (size_t part = 0; part < kCodeParts; to += head.sizes[part++])
    memory.copy(parts[part], to, head.sizes[part]);
}

uint64_t ChainBuilder::hash_of(Address start, uint32_t size) {
  uint64_t hash = size;
  if (size < sizeof(uint64_t)) {
    for (uint32_t at = 0; at < size; at++) hash = hash << 8 | memory_.read<uint8_t>(start + at);
    return hash;
  }
  for (uint32_t at = 0; at + sizeof(uint64_t) < size; at += sizeof(uint64_t))
    hash = mix(hash, memory_.read<uint64_t>(start + at));
  return mix(hash, memory_.read<uint64_t>(start + size - sizeof(uint64_t)));
}

uint64_t ChainBuilder::tell(CodeSource& code) {
  const uint32_t* sizes = code.head.sizes;
  if (code.parts[kFile] != last_file_)
    last_file_hash_ = hash_of(last_file_ = code.parts[kFile], sizes[kFile]);
  uint64_t key =
      mix(last_file_hash_, static_cast<uint32_t>(code.head.first_line) | uint64_t{sizes[kLines]} << 32);
  key = mix(key, hash_of(code.parts[kName], sizes[kName]));
  key = mix(key, hash_of(code.parts[kOwner], sizes[kOwner]) + static_cast<uint8_t>(code.head.separator));
  key = mix(key, hash_of(code.parts[kLines], std::min(sizes[kLines], kComparedLines)));
  key = mix(key, hash_of(code.parts[kLineIndex], std::min(sizes[kLineIndex], kComparedLines)));
  code.head.key = key = (key ^ key >> 32) | uint64_t{1} << 63;

  uint64_t& place = told_[key % kToldCodes];
  if (__atomic_load_n(&place, __ATOMIC_ACQUIRE) == key) return key;
  if (!memory_.has_failed() && receiver_.add_code(receiver_.context, code, memory_)) {
    __atomic_store_n(&place, key, __ATOMIC_RELEASE);
  } else {
    has_failed_ = true;
  }
  return key;
}

void ChainBuilder::add_frame(uint64_t key, uint64_t position) {
  batch_[summary.count++ % kBatch] = {key, position};
  if (summary.count % kBatch == 0 && !receiver_.add_frames(receiver_.context, {batch_, kBatch}))
    has_failed_ = true;
}

void ChainBuilder::finish(ChainEnd end) {
  const size_t rest = summary.count % kBatch;
  if (end == ChainEnd::kTorn || has_failed_ || memory_.has_failed()) return;
  if (rest == 0 || receiver_.add_frames(receiver_.context, {batch_, rest})) summary.end = end;
}

}  // namespace nfr::interpreters
