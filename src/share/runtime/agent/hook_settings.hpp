#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace nfr {

// What the recorder asks of the agent's hooks. 0 turns each off.
enum class HookSetting : uint32_t {
  // The mean number of bytes between two heap samples.
  kSampleBytes,
  // How many of those a second the agent aims for at most.
  kSampleRate,
  // The others are thresholds, in nanoseconds.
  kLockWait,
  kFileRead,
  kFileWrite,
  kFileSync,
  kSocketRead,
  kSocketWrite,
};
inline constexpr size_t kHookSettingCount = 8;
using HookSettings = std::array<int64_t, kHookSettingCount>;
inline constexpr HookSettings kHooksOff{};

// Behind an agent's invitation, and followed by the first settings, each with a comma after it.
inline constexpr char kHookSettingsMark[] = ":h";

}  // namespace nfr
