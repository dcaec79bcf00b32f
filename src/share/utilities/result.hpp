#pragma once

#include <string>
#include <utility>
#include <variant>

namespace nfr {

// A failure and its cause, worded for the user.
struct Error {
  std::string message;
  // The port lacks the functionality, as opposed to having tried and failed.
  bool not_implemented = false;
  // A disk or quota is full, so deleting something may help.
  bool out_of_room = false;
};

// What a port returns for functionality that it lacks.
inline constexpr struct NotImplemented {
} FUNCTIONALITY_NOT_IMPLEMENTED;

template <typename T>
class [[nodiscard]] Result {
 public:
  Result() = default;
  template <typename From, typename = std::enable_if_t<std::is_convertible_v<From, T>>>
  Result(From&& value) : state_(std::in_place_index<0>, std::forward<From>(value)) {}
  Result(Error error) : state_(std::move(error)) {}
  Result(NotImplemented) : state_(Error{"not implemented on this platform", true}) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return *std::get_if<0>(&state_); }
  const T& operator*() const { return *std::get_if<0>(&state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  T value_or(T fallback) const { return *this ? **this : std::move(fallback); }
  const Error& error() const { return *std::get_if<1>(&state_); }

 private:
  std::variant<T, Error> state_;
};

// `return {};` is success.
using Status = Result<std::monostate>;

}  // namespace nfr
