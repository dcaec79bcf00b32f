#include "cli/page_output.hpp"

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/input_files.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {

Result<std::string> page_path(const std::string& given, const std::vector<std::string>& inputs,
                              std::string_view ending) {
  const std::string stem = stem_of(inputs[0]);
  const std::string_view name = stem == "-" || base_name(stem).find_first_not_of('.') == std::string::npos
                                    ? "recording"
                                    : base_name(stem);
  const std::string path = given.empty() ? fmt::format("{}{}", name, ending) : given;
  if (const Status usable = check_output(path, inputs); !usable) return usable.error();
  return path;
}

std::string name_of_inputs(const std::vector<std::string>& inputs) {
  const std::string first = name_of_input(inputs[0]);
  const std::string name(base_name(first).empty() ? first : base_name(first));
  return inputs.size() == 1 ? name : fmt::format("{} and {} more", name, inputs.size() - 1);
}

int write_page(const std::string& path, std::string_view content) {
  Output output(path);
  output.write(content);
  const int status = output.finish();
  if (status == kDone && path != "-") note(fmt::format("wrote {}, {}.", path, format_size(content.size())));
  return status;
}

}  // namespace nfr::cli
