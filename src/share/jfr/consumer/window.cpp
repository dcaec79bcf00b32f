#include "jfr/consumer/window.hpp"

#include <new>
#include <utility>

namespace nfr::consumer {

void Buffer::reserve(size_t size) {
  if (size <= capacity) return;
  uint8_t* old = memory.release();
  auto* grown = static_cast<uint8_t*>(std::realloc(old, size));
  memory.reset(grown != nullptr ? grown : old);
  if (grown == nullptr) throw std::bad_alloc();
  capacity = size;
}

ByteSpan Window::peek(uint64_t size) {
  constexpr size_t kMinGrowth = 64 << 10;
  while (end_ - start_ < size && !has_ended_) {
    if (start_ > 0 && start_ >= end_ - start_) {
      std::memmove(buffer_.memory.get(), buffer_.memory.get() + start_, end_ - start_);
      end_ -= std::exchange(start_, 0);
    }
    const uint64_t missing = size - (end_ - start_);
    if (end_ == buffer_.capacity)
      buffer_.reserve(end_ + std::max<size_t>(kMinGrowth, std::min<uint64_t>(missing, end_)));
    const Result<size_t> read =
        source_->read({buffer_.memory.get() + end_,
                       static_cast<size_t>(std::min<uint64_t>(missing, buffer_.capacity - end_))});
    if (!read) problem_ = read.error().message;
    has_ended_ = read.value_or(0) == 0;
    end_ += read.value_or(0);
  }
  return {buffer_.memory.get() + start_, end_ - start_};
}

void Window::skip(size_t size) {
  start_ += size;
  offset_ += size;
}

// The smaller part is the one that is copied.
ByteSpan Window::take(size_t size, Buffer& buffer) {
  const uint8_t* taken = buffer_.memory.get() + start_;
  skip(size);
  const size_t rest = end_ - start_;
  buffer.reserve(std::min(size, rest));
  if (size <= rest) {
    std::copy_n(taken, size, buffer.memory.get());
    return {buffer.memory.get(), size};
  }
  std::copy_n(taken + size, rest, buffer.memory.get());
  std::swap(buffer, buffer_);
  start_ = 0;
  end_ = rest;
  return {taken, size};
}

}  // namespace nfr::consumer
