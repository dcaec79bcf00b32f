#include <zlib.h>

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
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) problem_ = "there is no memory to unpack it";
  }
  GzipSource(const GzipSource&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  // What came before a problem is given first.
  Result<size_t> read(std::span<uint8_t> buffer) override {
    const auto room = static_cast<uInt>(std::min<size_t>(buffer.size(), UINT32_MAX));
    stream_.next_out = buffer.data();
    stream_.avail_out = room;
    while (stream_.avail_out > 0 && problem_.empty() && has_input()) unpack();
    if (stream_.avail_out == room && !problem_.empty()) return Error{problem_};
    return size_t{room - stream_.avail_out};
  }

 private:
  static constexpr size_t kBlockSize = 64 << 10;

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
    const int status = inflate(&stream_, Z_NO_FLUSH);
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
  std::string problem_;
};

}  // namespace

Result<std::unique_ptr<Source>> decompress(ByteSpan start, Source& rest) {
  return std::make_unique<GzipSource>(start, rest);
}

}  // namespace nfr::consumer
