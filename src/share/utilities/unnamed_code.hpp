#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nfr {

// The offset, if a function is called MODULE+0xOFFSET for lack of a name.
std::optional<uint64_t> offset_in_name(std::string_view module, std::string_view function);
// A recording leaves the module out of such a name, since other readers put the class before the method.
std::string_view name_in_recording(std::string_view module, std::string_view function);
std::string name_from_recording(std::string_view module, std::string method);
// Whether a frame of the kernel's type only stands for time, as [system time] does, and so has no true
// caller.
inline bool is_placeholder(std::string_view function) {
  return function.starts_with('[') && function != "[kernel]";
}

// The samples that were taken in one module's functions without a name, or in the kernel on their behalf.
struct UnnamedCode {
  std::string module;
  // Each is empty unless it is known.
  std::string path;
  std::string build_id;
  uint64_t samples = 0;
};

// It keeps the list short and largest first.
void add_unnamed(std::vector<UnnamedCode>& modules, UnnamedCode more);
// Whether they hold a tenth of the samples.
bool is_much_unnamed(const std::vector<UnnamedCode>& modules, uint64_t all_samples);
// Two sentences on one line: which modules, and the next command. `file` stands for the recording in that.
std::string describe_unnamed(const std::vector<UnnamedCode>& modules, uint64_t all_samples,
                             const std::string& file);

}  // namespace nfr
