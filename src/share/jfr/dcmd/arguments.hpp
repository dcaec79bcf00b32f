#pragma once

#include <functional>
#include <string>
#include <vector>

#include "utilities/result.hpp"

namespace nfr::dcmd {

struct Argument {
  std::string key;
  std::string value;
  bool has_value = false;
};

// KEY=VALUE or a lone word, between any of `separators`. A value may be quoted with ' or ".
Result<std::vector<Argument>> split_arguments(std::string_view text, std::string_view separators);

// The options of one command or flag.
class Syntax {
 public:
  using Take = std::function<Status(const std::string& value)>;

  void add(std::string name, std::string help, Take take) {
    options_.push_back({std::move(name), std::move(help), std::move(take)});
  }
  void add_repeatable(std::string name, std::string help, Take take) {
    options_.push_back({std::move(name), std::move(help), std::move(take), true});
  }
  void add_repeatable(std::string name, std::string help, std::vector<std::string>& target);
  void add_text(const std::string& name, const std::string& help, std::string& target);
  // A lone name means true.
  void add_flag(const std::string& name, const std::string& help, bool& target);
  // A lone name gives "true".
  void add_flag_with_value(const std::string& name, const std::string& help, std::string& target);
  template <typename T, typename Parse>
  void add_parsed(const std::string& name, const std::string& help, T& target, Parse parse) {
    add(name, help, [&target, parse](const std::string& value) -> Status {
      auto parsed = parse(value);
      if (!parsed) return parsed.error();
      target = *parsed;
      return {};
    });
  }
  // Accepted, with a note that they change nothing.
  void add_jvm_only(std::initializer_list<const char*> names);

  // What the syntax does not know goes to `rest`, or is an error if that is null.
  Status parse(const std::vector<Argument>& arguments, std::vector<std::string>& notes,
               std::vector<Argument>* rest = nullptr);
  bool was_given(std::string_view name) const;
  bool knows(std::string_view name) const;

  Error unknown(const std::string& key, std::vector<std::string_view> other_names = {}) const;
  // A line an option.
  std::string help() const;

 private:
  struct Option {
    std::string name;
    std::string help;
    // Null for one that only a JVM has a use for.
    Take take;
    bool repeatable = false;
    bool is_flag = false;
    bool given = false;
  };

  bool holds_option(std::string_view value) const;

  std::vector<Option> options_;
};

std::string jvm_only_note(std::string_view option);

}  // namespace nfr::dcmd
