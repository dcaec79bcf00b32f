#include "symbols/jit_dump.hpp"

#include "utilities/units.hpp"

namespace nfr {
namespace {

// As in the kernel's tools/perf/Documentation/jitdump-specification.txt.
constexpr uint32_t kJitDumpMagic = 0x4a695444;
constexpr uint64_t kTimesAreCycles = 1;
enum JitRecordKind : uint32_t { kCodeLoad = 0, kCodeMove = 1 };

struct JitDumpHeader {
  uint32_t magic, version, size, machine, padding, process;
  uint64_t time, flags;
};

struct JitRecordHead {
  uint32_t kind, size;
  uint64_t time;
};

struct JitCodeLoad {
  uint32_t process, thread;
  uint64_t virtual_address, address, size, index;
};

struct JitCodeMove {
  uint32_t process, thread;
  uint64_t virtual_address, old_address, address, size, index;
};

constexpr size_t kMaxJitNameLength = 1024;
constexpr size_t kFirstDumpRead = 4 * kKilobyte;
constexpr size_t kLaterDumpRead = 64 * kKilobyte;
constexpr int kMaxDumpReads = 256;

}  // namespace

bool JitDumpReader::read_header(const ReadAt& read) {
  const std::string bytes = read(0, sizeof(JitDumpHeader));
  const auto header = ByteReader(as_bytes(bytes)).native<JitDumpHeader>();
  if (header.magic != kJitDumpMagic || header.size < sizeof header) return false;
  has_monotonic_times_ = (header.flags & kTimesAreCycles) == 0;
  offset_ = header.size;
  return true;
}

bool JitDumpReader::read_on(const ReadAt& read, JitNames& names) {
  if (offset_ == 0 && !read_header(read)) return false;
  for (int reads = 0; reads < kMaxDumpReads; reads++) {
    const size_t wanted = reads == 0 ? kFirstDumpRead : kLaterDumpRead;
    const std::string bytes = read(offset_, wanted);
    for (ByteSpan rest = as_bytes(bytes); rest.size() >= sizeof(JitRecordHead);) {
      const uint32_t size = ByteReader(rest).native<JitRecordHead>().size;
      // A writer that maps its file leaves zeros behind the last record.
      if (size < sizeof(JitRecordHead)) return size == 0;
      if (!read_record(ByteReader(rest), names)) break;
      offset_ += size;
      rest = slice_from(rest, size);
    }
    if (bytes.size() < wanted) return true;
  }
  return false;
}

bool JitDumpReader::read_record(ByteReader in, JitNames& names) const {
  const auto head = in.native<JitRecordHead>();
  const Nanos time = has_monotonic_times_ ? static_cast<Nanos>(head.time) : 0;
  if (head.kind == kCodeMove) {
    const auto move = in.native<JitCodeMove>();
    if (in.ok()) names.move(static_cast<Address>(move.old_address), static_cast<Address>(move.address), time);
  } else if (head.kind == kCodeLoad) {
    const auto load = in.native<JitCodeLoad>();
    const std::string_view name = c_string(in.rest().first(std::min(in.remaining(), kMaxJitNameLength)));
    if (name.size() == in.remaining()) return false;
    names.add(static_cast<Address>(load.address), static_cast<Address>(load.size), name, time);
  }
  return in.ok();
}

}  // namespace nfr
