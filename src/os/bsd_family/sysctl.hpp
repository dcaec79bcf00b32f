#pragma once

// The kernel's named values.

#include <sys/types.h>
// After sys/types.h, which it needs.
#include <sys/sysctl.h>

#include <optional>
#include <string>

namespace nfr::os {

// Fails unless the value has exactly the size of T.
template <typename T>
std::optional<T> sysctl_value(const std::string& name) {
  T value{};
  size_t size = sizeof value;
  if (sysctlbyname(name.c_str(), &value, &size, nullptr, 0) != 0 || size != sizeof value) return std::nullopt;
  return value;
}

// Empty if there is none.
std::string sysctl_text(const std::string& name);

// "uname: " and what that command would print, on one line.
std::string kernel_description();

}  // namespace nfr::os
