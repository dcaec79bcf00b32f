#include "bsd_family/sysctl.hpp"

#include <fmt/format.h>

#include "utilities/text.hpp"

namespace nfr::os {

std::string sysctl_text(const std::string& name) {
  size_t size = 0;
  if (sysctlbyname(name.c_str(), nullptr, &size, nullptr, 0) != 0) return {};
  std::string text(size, '\0');
  if (sysctlbyname(name.c_str(), text.data(), &size, nullptr, 0) != 0) return {};
  return std::string(c_string(as_bytes(text)));
}

std::string kernel_description() {
  const std::string build = sysctl_text("kern.version");
  return fmt::format("uname: {} {} {} {}", sysctl_text("kern.ostype"), sysctl_text("kern.osrelease"),
                     join(split(build, " \t\n"), " "), sysctl_text("hw.machine"));
}

}  // namespace nfr::os
