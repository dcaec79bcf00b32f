#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace nfr::os {

// What the kernel goes by when a thread opens a file. By default, what every user may.
struct FileRights {
  static constexpr uint32_t kNoUser = 0xfffffffe;

  // From the text of /proc/PID/status.
  static std::optional<FileRights> parse(std::string_view status);
  static const FileRights& own();
  // Whether this user may open all that the recorder may.
  bool covers_own() const;

  // Gives the calling thread these rights for the length of `work`, or does not call it.
  void use_for(const std::function<void()>& work) const;

  uint32_t user = kNoUser;
  uint32_t group = kNoUser;
  std::vector<uint32_t> groups;
  uint64_t capabilities = 0;
};

}  // namespace nfr::os
