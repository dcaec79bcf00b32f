#include "jfr/dcmd/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::dcmd {

constexpr char kSeparatorHint[] = "A command's options are separated by spaces, not by commas.";

Result<std::vector<Argument>> split_arguments(std::string_view text, std::string_view separators) {
  std::vector<Argument> arguments;
  Argument argument;
  char quote = '\0';
  const auto finish = [&] {
    argument.key = std::string(trim(argument.key));
    if (!argument.key.empty() || argument.has_value) arguments.push_back(argument);
    argument = {};
  };
  for (const char letter : text) {
    std::string& part = argument.has_value ? argument.value : argument.key;
    if (quote != '\0' && letter == quote) {
      quote = '\0';
    } else if (quote == '\0' && (letter == '"' || letter == '\'') && part.empty()) {
      quote = letter;
    } else if (quote == '\0' && separators.find(letter) != std::string_view::npos) {
      finish();
    } else if (quote == '\0' && letter == '=' && !argument.has_value) {
      argument.has_value = true;
    } else {
      part += letter;
    }
  }
  if (quote != '\0')
    return Error{fmt::format("a quote ({}) is not closed in: {}", quote, printable(text.substr(0, 200)))};
  finish();
  return arguments;
}

std::string jvm_only_note(std::string_view option) {
  return fmt::format("{} has no meaning for native code and is ignored.", printable(option));
}

void Syntax::add_repeatable(std::string name, std::string help, std::vector<std::string>& target) {
  add_repeatable(std::move(name), std::move(help), [&target](const std::string& value) {
    target.push_back(value);
    return Status();
  });
}

void Syntax::add_text(const std::string& name, const std::string& help, std::string& target) {
  add_parsed(name, help, target, [](const std::string& value) { return Result<std::string>(value); });
}

void Syntax::add_flag(const std::string& name, const std::string& help, bool& target) {
  add_parsed(name, help, target, parse_boolean);
  options_.back().is_flag = true;
}

void Syntax::add_flag_with_value(const std::string& name, const std::string& help, std::string& target) {
  add_text(name, help, target);
  options_.back().is_flag = true;
}

void Syntax::add_jvm_only(std::initializer_list<const char*> names) {
  for (const char* name : names) options_.push_back({name, "", nullptr, true});
}

bool Syntax::holds_option(std::string_view value) const {
  return std::ranges::any_of(options_, [&](const Option& option) {
    return value.find(',' + option.name + '=') != std::string_view::npos;
  });
}

Status Syntax::parse(const std::vector<Argument>& arguments, std::vector<std::string>& notes,
                     std::vector<Argument>* rest) {
  for (const Argument& argument : arguments) {
    const auto option = std::ranges::find(options_, argument.key, &Option::name);
    if (option == options_.end()) {
      if (rest == nullptr && !argument.has_value && knows("filename") && argument.key.ends_with(".jfr"))
        return Error{fmt::format("options are KEY=VALUE, as in filename={}", printable(argument.key))};
      if (rest == nullptr) return unknown(argument.key);
      rest->push_back(argument);
    } else if (std::exchange(option->given, true) && !option->repeatable) {
      return Error{fmt::format("{} is given twice", option->name)};
    } else if (!option->take) {
      notes.push_back(jvm_only_note(option->name));
    } else if (argument.value.empty() && (argument.has_value || !option->is_flag)) {
      return Error{fmt::format("{0} needs a value, as in {0}=VALUE", option->name)};
    } else if (const Status taken = option->take(argument.has_value ? argument.value : "true"); !taken) {
      return Error{fmt::format("{}: {}{}", option->name, taken.error().message,
                               holds_option(argument.value) ? std::string(". ") + kSeparatorHint : "")};
    } else if (holds_option(argument.value)) {
      notes.push_back(
          fmt::format("{} is now '{}'. {}", option->name, printable(argument.value), kSeparatorHint));
    }
  }
  return {};
}

bool Syntax::knows(std::string_view name) const {
  return std::ranges::find(options_, name, &Option::name) != options_.end();
}

bool Syntax::was_given(std::string_view name) const {
  return std::ranges::any_of(options_,
                             [&](const Option& option) { return option.given && option.name == name; });
}

Error Syntax::unknown(const std::string& key, std::vector<std::string_view> other_names) const {
  for (const Option& option : options_) other_names.insert(other_names.begin(), option.name);
  return {fmt::format("unknown option '{}'{}", printable(key.substr(0, 200)), suggestion(key, other_names))};
}

std::string Syntax::help() const {
  std::string text;
  for (const Option& option : options_) {
    if (option.take) text += fmt::format("  {:<21}{}\n", option.name, option.help);
  }
  return text;
}

}  // namespace nfr::dcmd
