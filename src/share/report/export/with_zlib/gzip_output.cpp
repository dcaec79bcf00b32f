#include <zlib.h>

#include "report/export/exporter.hpp"

namespace nfr::report {

std::string gzip_if_possible(std::string_view data, Effort effort) {
  constexpr int kWithGzipHeader = 16;
  z_stream stream{};
  if (data.size() > INT32_MAX ||
      deflateInit2(&stream, effort == Effort::kLeast ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                   MAX_WBITS + kWithGzipHeader, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    return std::string(data);
  }
  std::string packed(deflateBound(&stream, static_cast<uLong>(data.size())), '\0');
  stream.next_in = const_cast<uint8_t*>(as_bytes(data).data());
  stream.avail_in = static_cast<uInt>(data.size());
  stream.next_out = reinterpret_cast<uint8_t*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool is_whole = deflate(&stream, Z_FINISH) == Z_STREAM_END;
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return is_whole ? packed : std::string(data);
}

}  // namespace nfr::report
