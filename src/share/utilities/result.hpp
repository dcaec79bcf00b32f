#pragma once

#include <optional>
#include <string>
#include <utility>

namespace nfr {

// A failure and its cause, worded for the user.
struct Error {
  std::string message;
  // The port lacks the functionality, as opposed to having tried and failed.
  bool not_implemented = false;
  // A disk or quota is full, so deleting something may help.
  bool out_of_room = false;
  // The next try may work, with less.
  bool out_of_memory = false;
  // What would help, as a sentence. It is apart for callers that show it apart.
  std::string remedy;

  std::string with_remedy() const { return remedy.empty() ? message : message + ".\n" + remedy; }
};

// What a port returns for functionality that it lacks.
inline constexpr struct NotImplemented {
} FUNCTIONALITY_NOT_IMPLEMENTED;

// Not a std::variant, which takes several times as long to compile, and there are many kinds of Result.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result() : value_(std::in_place) {}
  template <typename From, typename = std::enable_if_t<std::is_convertible_v<From, T>>>
  Result(From&& value) : value_(std::in_place, std::forward<From>(value)) {}
  Result(Error error) : error_(std::move(error)) {}
  Result(NotImplemented) : error_{"not implemented on this platform", true} {}

  explicit operator bool() const { return value_.has_value(); }
  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }
  T value_or(T fallback) const { return *this ? **this : std::move(fallback); }
  const Error& error() const { return error_; }

 private:
  std::optional<T> value_;
  Error error_;
};

struct Success {};
// `return {};` is success.
using Status = Result<Success>;

}  // namespace nfr
