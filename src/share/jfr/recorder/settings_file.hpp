#pragma once

#include <map>
#include <optional>
#include <vector>

#include "jfr/recorder/settings.hpp"

namespace nfr::jfr {

// A .jfc file: events' settings, and a control block whose options change several at once.
class SettingsFile {
 public:
  // "default", "profile", "none", or a path, which is relative to `directory`.
  static Result<SettingsFile> open(const std::string& name, const std::string& directory);
  // `name` is for messages.
  static Result<SettingsFile> parse(std::string_view text, const std::string& name);

  // The inputs of the control block.
  std::vector<std::string_view> option_names() const;
  bool has_option(std::string_view name) const { return inputs_.contains(name); }
  Status set_option(const std::string& name, const std::string& value);

  // Events and settings that native code lacks are passed over.
  Status apply_to(Settings& settings) const;

  struct Test {
    enum class Kind { kEqual, kAll, kAny, kNone } kind = Kind::kAll;
    std::string input;
    std::string value;
    std::vector<Test> parts;
  };

 private:
  friend class SettingsParser;

  struct Input {
    enum class Kind { kSelection, kFlag, kText, kTime } kind = Kind::kText;
    std::string value;
    // Of a selection: each name and its value.
    std::vector<std::pair<std::string, std::string>> choices;
    bool overridden = false;
  };
  struct Condition {
    std::string name;
    std::optional<std::string> if_true;
    std::optional<std::string> if_false;
    Test test;
  };
  struct Assignment {
    std::string event;
    std::string setting;
    std::string value;
    std::string control;
    size_t line = 0;
  };

  static SettingsFile built_in(const std::string& name, const std::string& interval);
  bool holds(const Test& test, bool& overridden) const;
  // Empty unless an option that it depends on was given.
  std::optional<std::string> controlled_value(const std::string& control) const;

  std::string name_;
  // The built-in ones say only how they differ from the schema's defaults.
  bool starts_from_defaults_ = false;
  std::map<std::string, Input, std::less<>> inputs_;
  std::vector<Condition> conditions_;
  std::vector<Assignment> assignments_;
};

}  // namespace nfr::jfr
