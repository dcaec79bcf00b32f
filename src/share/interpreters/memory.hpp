#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/ids.hpp"

namespace nfr::interpreters {

// The memory of an interpreter's process. Inside that process a bad address faults, so the caller needs crash
// protection. From outside it reads as zeros, and has_failed() tells.
class Memory {
 public:
  using Read = bool (*)(void* context, Address from, void* to, size_t size);
  using IsResident = bool (*)(Address address);

  explicit Memory(IsResident is_resident) : is_resident_(is_resident) {}
  Memory(Read reader, void* context) : read_(reader), context_(context) {}

  template <typename Value>
  Value read(Address from) {
    Value value{};
    if (read_ == nullptr) {
      __builtin_memcpy(&value, reinterpret_cast<const void*>(from), sizeof value);
    } else if (!read_(context_, from, &value, sizeof value)) {
      has_failed_ = true;
      return {};
    }
    return value;
  }
  Address word(Address from) { return read<Address>(from); }
  void copy(Address from, char* to, size_t size) {
    if (read_ != nullptr) {
      has_failed_ = (size > 0 && !read_(context_, from, to, size)) || has_failed_;
      return;
    }
    // Not by memcpy, which a sanitizer may have taken over.
    for (size_t at = 0; at < size; at++) to[at] = reinterpret_cast<const volatile char*>(from)[at];
  }

  // For a word that may be no address at all: whether reading there is harmless. It may take a system call.
  bool may_probe(Address address) {
    char byte = 0;
    return read_ != nullptr ? read_(context_, address, &byte, 1) : is_resident_(address);
  }
  bool has_failed() const { return has_failed_; }

 private:
  IsResident is_resident_ = nullptr;
  Read read_ = nullptr;
  void* context_ = nullptr;
  bool has_failed_ = false;
};

}  // namespace nfr::interpreters
