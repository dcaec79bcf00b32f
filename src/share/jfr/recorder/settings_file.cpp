#include "jfr/recorder/settings_file.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "runtime/file.hpp"
#include "runtime/host/held_path.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

constexpr size_t kMaxFileSize = kMegabyte;

}  // namespace

SettingsFile SettingsFile::built_in(const std::string& name, const std::string& interval) {
  // Turning the samples off must leave a period that is valid.
  const std::string off = "1 s";
  SettingsFile file;
  file.name_ = name;
  file.starts_from_defaults_ = true;
  file.inputs_["method-profiling"] = {
      Input::Kind::kSelection, "", {{"off", off}, {"normal", "20 ms"}, {"high", "10 ms"}, {"max", "1 ms"}}};
  file.conditions_ = {{"sampling", "false", "true", {Test::Kind::kEqual, "method-profiling", off}}};
  file.assignments_ = {{"jdk.ExecutionSample", "enabled", "true", "sampling"},
                       {"jdk.ExecutionSample", "period", interval, "method-profiling"},
                       {"jdk.ThreadCPULoad", "period", "10 s"}};
  return file;
}

Result<SettingsFile> SettingsFile::open(const std::string& name, const std::string& directory) {
  if (name == "none") {
    SettingsFile file;
    file.assignments_ = {{"*", "enabled", "false"}};
    return file;
  }
  const std::string path = (std::filesystem::path(directory) / name).string();
  std::error_code error;
  const Result<os::HeldPath> held = os::hold_path(path, os::PathUse::kRead);
  const bool is_file = held && std::filesystem::is_regular_file(held->route, error);
  for (const auto& [known, interval] : {std::pair("default", "20 ms"), std::pair("profile", "10 ms")}) {
    if (name == known || (!is_file && name == std::string(known) + ".jfc")) return built_in(known, interval);
  }
  // Anything else, such as a pipe, could block the recorder.
  const Result<std::string> text = is_file ? read_whole_file(held->route, kMaxFileSize)
                                   : !held ? held.error()
                                           : Error{error ? error.message() : "it is not a regular file"};
  if (text) return parse(*text, path);
  constexpr std::string_view kNames[] = {"default", "profile", "none"};
  return Error{fmt::format("cannot read the settings '{}'{}: {}: {}", printable(name),
                           suggestion(name, kNames), printable(path), text.error().message)};
}

std::vector<std::string_view> SettingsFile::option_names() const {
  std::vector<std::string_view> names;
  names.reserve(inputs_.size());
  for (const auto& [name, input] : inputs_) names.emplace_back(name);
  return names;
}

Status SettingsFile::set_option(const std::string& name, const std::string& value) {
  Input& input = inputs_[name];
  input.overridden = true;
  input.value = value;
  if (input.kind == Input::Kind::kFlag) {
    const Result<bool> flag = parse_boolean(value);
    if (!flag) return flag.error();
    input.value = *flag ? "true" : "false";
  }
  if (input.kind == Input::Kind::kTime && value != "infinity" && value != "off") {
    if (const Result<Nanos> time = parse_duration(value); !time) return time.error();
  }
  if (input.kind != Input::Kind::kSelection) return {};

  std::vector<std::string_view> names;
  for (const auto& [choice, choice_value] : input.choices) {
    names.emplace_back(choice);
    if (choice != value) continue;
    input.value = choice_value;
    return {};
  }
  return Error{fmt::format("'{}' is not one of {}{}", printable(value), printable(join(names, ", ")),
                           suggestion(value, names))};
}

bool SettingsFile::holds(const Test& test, bool& overridden) const {
  if (test.kind == Test::Kind::kEqual) {
    const auto input = inputs_.find(test.input);
    if (input == inputs_.end()) return false;
    overridden = overridden || input->second.overridden;
    return input->second.value == test.value;
  }
  size_t holding = 0;
  for (const Test& part : test.parts) holding += holds(part, overridden) ? 1 : 0;
  return test.kind == Test::Kind::kAll ? holding == test.parts.size()
                                       : (holding > 0) == (test.kind == Test::Kind::kAny);
}

std::optional<std::string> SettingsFile::controlled_value(const std::string& control) const {
  if (const auto input = inputs_.find(control); input != inputs_.end() && input->second.overridden)
    return input->second.value;
  std::optional<std::string> value;
  for (const Condition& condition : conditions_) {
    if (condition.name != control) continue;
    bool overridden = false;
    const std::optional<std::string>& result =
        holds(condition.test, overridden) ? condition.if_true : condition.if_false;
    if (overridden && result) value = result;
  }
  return value;
}

Status SettingsFile::apply_to(Settings& settings) const {
  if (starts_from_defaults_) settings = Settings();
  for (const Assignment& assignment : assignments_) {
    const bool is_for_application =
        Settings::is_for_application(assignment.event) && ApplicationSetting::exists(assignment.setting);
    if (!is_for_application && !Settings::has(assignment.event, assignment.setting) &&
        !Settings::is_misspelt(assignment.event, assignment.setting)) {
      continue;
    }
    const std::string value = controlled_value(assignment.control).value_or(assignment.value);
    if (const Status set = settings.set(assignment.event, assignment.setting, value); !set) {
      return Error{fmt::format("{}, line {}: {}#{}: {}", printable(name_), assignment.line, assignment.event,
                               assignment.setting, set.error().message)};
    }
  }
  return {};
}

}  // namespace nfr::jfr
