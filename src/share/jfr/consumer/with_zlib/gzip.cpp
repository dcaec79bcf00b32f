#include <zlib.h>

#include <new>
#include <vector>

#include "jfr/consumer/source.hpp"

namespace nfr::consumer {
namespace {

class GzipSource final : public Source {
 public:
  GzipSource(ByteSpan start, Source& rest) : rest_(rest), input_(start.begin(), start.end()) {
    input_.resize(std::max(input_.size(), kBlockSize));
    stream_.next_in = input_.data();
    stream_.avail_in = static_cast<uInt>(start.size());
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  GzipSource(const GzipSource&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  // What came before a problem is given first.
  Result<size_t> read(std::span<uint8_t> buffer) override {
    const auto room = static_cast<uInt>(std::min(buffer.size(), kMaxRead));
    stream_.next_out = buffer.data();
    stream_.avail_out = room;
    while (stream_.avail_out > 0 && problem_.empty() && has_input()) unpack();
    unpacked_ += room - stream_.avail_out;
    if (unpacked_ > kAlwaysUnpacked + kMaxRatio * packed_) {
      problem_ =
          "it unpacks to far more than a recording of its size could. If it is one, unpack it with `gunzip` "
          "first";
    }
    if (stream_.avail_out == room && !problem_.empty()) return Error{problem_};
    return size_t{room - stream_.avail_out};
  }

 private:
  static constexpr size_t kBlockSize = 64 << 10;
  static constexpr size_t kMaxRead = 1 << 20;
  // Recordings shrink 3 to 20 times, and a file that is made to exhaust its reader a thousand times.
  static constexpr uint64_t kMaxRatio = 100;
  static constexpr uint64_t kAlwaysUnpacked = 32 << 20;

  bool has_input() {
    if (stream_.avail_in > 0) return true;
    const Result<size_t> size = rest_.read(input_);
    if (!size) problem_ = size.error().message;
    stream_.next_in = input_.data();
    stream_.avail_in = static_cast<uInt>(size.value_or(0));
    // Inside a member there may be output left that needs no more input.
    return stream_.avail_in > 0 || (size && is_inside_member_);
  }

  void unpack() {
    const uInt available = stream_.avail_in;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    packed_ += available - stream_.avail_in;
    is_inside_member_ = status != Z_STREAM_END;
    // Joined gzip files are one gzip file.
    if (status == Z_STREAM_END) inflateReset(&stream_);
    if (status == Z_OK || status == Z_STREAM_END) return;
    problem_ = status == Z_BUF_ERROR ? "its compressed data is cut off"
                                     : std::string("its compressed data is damaged (") +
                                           (stream_.msg != nullptr ? stream_.msg : zError(status)) + ")";
  }

  Source& rest_;
  std::vector<uint8_t> input_;
  z_stream stream_{};
  bool is_inside_member_ = true;
  uint64_t packed_ = 0;
  uint64_t unpacked_ = 0;
  std::string problem_;
};

}  // namespace

Result<std::unique_ptr<Source>> decompress(ByteSpan start, Source& rest) {
  return std::make_unique<GzipSource>(start, rest);
}

}  // namespace nfr::consumer
