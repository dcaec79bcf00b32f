#include "utilities/unnamed_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "utilities/debian_package.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxUnnamedModules = 64;
constexpr size_t kMaxListedModules = 3;

double unnamed_share(std::span<const UnnamedCode> modules, uint64_t all_samples) {
  double sum = 0;
  for (const UnnamedCode& code : modules) sum += static_cast<double>(code.samples);
  return sum / static_cast<double>(std::max<uint64_t>(all_samples, 1));
}

}  // namespace

std::optional<uint64_t> offset_in_name(std::string_view module, std::string_view function) {
  if (function.size() < module.size() || !function.substr(module.size()).starts_with("+0x"))
    return std::nullopt;
  return parse_number<uint64_t>(function.substr(module.size() + 3), 16);
}

std::string_view name_in_recording(std::string_view module, std::string_view function) {
  const bool repeats_module = function.starts_with(module) && offset_in_name(module, function);
  return repeats_module ? function.substr(module.size()) : function;
}

std::string name_from_recording(std::string_view module, std::string method) {
  if (offset_in_name("", method)) method.insert(0, module);
  return method;
}

void add_unnamed(std::vector<UnnamedCode>& modules, UnnamedCode more) {
  auto entry = std::ranges::find_if(modules, [&](const UnnamedCode& code) {
    return code.module == more.module && code.build_id == more.build_id;
  });
  if (entry != modules.end()) {
    entry->samples += more.samples;
  } else if (modules.size() < kMaxUnnamedModules) {
    entry = modules.insert(entry, std::move(more));
  } else {
    *--entry = std::move(more);
  }
  for (; entry != modules.begin() && std::prev(entry)->samples < entry->samples; --entry)
    std::iter_swap(entry, std::prev(entry));
}

bool is_much_unnamed(const std::vector<UnnamedCode>& modules, uint64_t all_samples) {
  return unnamed_share(modules, all_samples) >= 0.1;
}

std::string describe_unnamed(const std::vector<UnnamedCode>& modules, uint64_t all_samples,
                             const std::string& file) {
  std::string list;
  std::string packages;
  bool needs_directory = false;
  size_t listed = 0;
  for (; listed < std::min(modules.size(), kMaxListedModules); listed++) {
    const UnnamedCode& code = modules[listed];
    const double share = unnamed_share({&code, 1}, all_samples);
    if (listed > 0 && share < 0.01) break;
    list += fmt::format("{}{} {:.0f}%", listed > 0 ? ", " : "", printable(code.module), 100 * share);
    const std::string package = debian_debug_package(code.path, code.build_id);
    needs_directory = needs_directory || (package.empty() && !code.build_id.empty());
    if (!package.empty() && (packages + ' ').find(' ' + package + ' ') == std::string::npos)
      packages += ' ' + package;
  }
  const std::string share = fmt::format("{:.0f}% of the samples are in code without names ({}{}).",
                                        100 * unnamed_share(modules, all_samples), list,
                                        listed < modules.size() ? ", and others" : "");
  if (packages.empty() && !needs_directory)
    return share + " nfr symbolize needs a build id to name it afterwards: link with -Wl,--build-id.";
  return fmt::format("{} To name it: {}nfr symbolize {}-o named.jfr {}", share,
                     packages.empty() ? "" : "apt install" + packages + ", then ",
                     needs_directory ? "--debug-dir DIR " : "", printable(file));
}

}  // namespace nfr
