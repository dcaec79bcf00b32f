#pragma once

#include <functional>

#include "symbols/jit_names.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// Reads the names in a jitdump file as it grows, and steps over the code and the other records.
class JitDumpReader {
 public:
  // Gives fewer bytes only at the end of the file.
  using ReadAt = std::function<std::string(uint64_t offset, size_t size)>;

  // False if it has stopped before the end, so that a huge file cannot stall the recorder, or at damage.
  bool read_on(const ReadAt& read, JitNames& names);

 private:
  bool read_header(const ReadAt& read);
  // False if the record's name is not all there yet.
  bool read_record(ByteReader in, JitNames& names) const;

  uint64_t offset_ = 0;
  bool has_monotonic_times_ = false;
};

}  // namespace nfr
