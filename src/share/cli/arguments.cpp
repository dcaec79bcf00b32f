// The only file that includes CLI11, which is slow to compile.

#include "cli/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

class Parser final : public Options {
 public:
  Parser(const std::string& name, const std::string& description) : app_(description, "nfr " + name) {
    app_.option_defaults()->group(group_);
    remember(app_.set_help_flag("-h,--help", "Show this help"));
  }

  void option(std::string names, std::string value_name, std::string& target, std::string help) override {
    remember(app_.add_option(std::move(names), target, std::move(help))->type_name(std::move(value_name)))
        ->take_last();
  }

  void repeated_option(std::string names, std::string value_name, std::vector<std::string>& target,
                       std::string help) override {
    remember(app_.add_option(std::move(names), appending_to(target), std::move(help)))
        ->type_name(std::move(value_name))
        ->take_all();
  }

  void list_option(std::string names, std::string value_name, std::vector<std::string>& target,
                   std::string help) override {
    remember(app_.add_option(std::move(names), appending_to(target), std::move(help)))
        ->type_name(std::move(value_name))
        ->expected(1, CLI::detail::expected_max_vector_size)
        ->allow_extra_args()
        ->take_all();
  }

  void flag(std::string names, bool& target, std::string help) override {
    remember(app_.add_flag(std::move(names), target, std::move(help)));
  }

  void flag_with_value(std::string names, std::string value_name, std::string& target,
                       std::string help) override {
    remember(app_.add_flag(std::move(names), target, std::move(help)))
        ->option_text("[=" + value_name + ']')
        ->take_last();
  }

  void positional(std::string name, std::string& target, std::string help) override {
    app_.add_option(std::move(name), target, std::move(help))->type_name("")->required();
  }

  void positionals(std::string name, std::vector<std::string>& target, std::string help,
                   bool is_required) override {
    app_.add_option(std::move(name), appending_to(target), std::move(help))
        ->type_name("")
        ->expected(1, CLI::detail::expected_max_vector_size)
        ->allow_extra_args()
        ->take_all()
        ->required(is_required);
  }

  void command_line(std::string name, std::vector<std::string>& target, std::string help) override {
    command_line_ = &target;
    // For the help alone: CLI11 would split a word such as [a,b].
    app_.add_option(std::move(name), CLI::callback_t(), std::move(help))->type_name("");
  }

  void recorder_flags(std::vector<std::string>& target) override { recorder_flags_ = &target; }

  void group(std::string_view heading) override { group_ = heading.empty() ? kOwnGroup : heading; }

  void footer(std::string text) override { app_.footer(std::move(text)); }

  void usage(std::string_view arguments) override { usage_ = arguments; }

  Result<ParsedArguments> parse(std::span<const std::string> words) {
    std::vector<std::string> others;
    for (const std::string& word : words)
      (recorder_flags_ != nullptr && word.starts_with("-XX:") ? *recorder_flags_ : others).push_back(word);
    Result<std::vector<std::string>> own = take_own_words(others);
    if (!own) return own.error();
    // CLI11 consumes from the back.
    std::reverse(own->begin(), own->end());
    try {
      app_.parse(*own);
    } catch (const CLI::CallForHelp&) {
      return ParsedArguments{help()};
    } catch (const CLI::ExtrasError&) {
      return Error{fmt::format("unexpected argument '{}'.", first_extra_word())};
    } catch (const CLI::ParseError& error) {
      return Error{fmt::format("{}.", error.what())};
    }
    return ParsedArguments{};
  }

 private:
  static CLI::callback_t appending_to(std::vector<std::string>& target) {
    return [&target](const CLI::results_t& values) {
      target.insert(target.end(), values.begin(), values.end());
      return true;
    };
  }

  // CLI11's own layout changes with its version, and the man page is made from this one.
  std::string help() const {
    std::string synopsis;
    std::string arguments;
    std::string options;
    for (const std::string& group : app_.get_groups()) {
      options += fmt::format("\n{}:\n", group);
      for (const CLI::Option* option : app_.get_options()) {
        if (!option->get_positional() && option->get_group() == group) options += help_entry(*option);
      }
    }
    for (const CLI::Option* option : app_.get_options()) {
      if (!option->get_positional()) continue;
      arguments += help_entry(*option);
      const std::string word = option->get_name(false, true) + (option->get_expected_max() > 1 ? "..." : "");
      synopsis += option->get_required() ? ' ' + word : fmt::format(" [{}]", word);
    }
    const std::string footer = app_.get_footer();
    return fmt::format("{}\nUsage: {} [OPTIONS]{}\n{}{}\n{}", app_.get_description(), app_.get_name(),
                       usage_.empty() ? synopsis : ' ' + usage_,
                       arguments.empty() ? "" : "\nArguments:\n" + arguments, options,
                       footer.empty() ? "" : footer + '\n');
  }

  static std::string help_entry(const CLI::Option& option) {
    constexpr size_t kColumn = 28;
    std::string label = option.get_name(false, true) + option.get_option_text();
    if (option.get_expected_max() > 0 && !option.get_type_name().empty())
      label += ' ' + option.get_type_name();
    if (option.get_expected_max() > 1) label += " ...";
    const std::string& text = option.get_description();
    return label.size() < kColumn ? fmt::format("  {:<{}}{}\n", label, kColumn, text)
                                  : fmt::format("  {}\n  {:<{}}{}\n", label, "", kColumn, text);
  }

  CLI::Option* remember(CLI::Option* option) {
    for (const std::string& name : option->get_lnames()) long_names_.push_back("--" + name);
    return option->group(group_);
  }

  // Checks the options, and moves the command line, if one is declared, to its target.
  Result<std::vector<std::string>> take_own_words(std::span<const std::string> words) {
    size_t next = 0;
    while (next < words.size() && words[next] != "--") {
      const bool is_option = words[next].size() > 1 && words[next][0] == '-';
      if (!is_option && command_line_ != nullptr) break;
      const Result<size_t> length = is_option ? option_length(words.subspan(next)) : size_t{1};
      if (!length) return length.error();
      next += *length;
    }
    if (command_line_ != nullptr) {
      const auto rest = words.subspan(next < words.size() && words[next] == "--" ? next + 1 : next);
      command_line_->assign(rest.begin(), rest.end());
      words = words.first(next);
    }
    return std::vector<std::string>(words.begin(), words.end());
  }

  // How many of `words` belong to the option that they start with.
  Result<size_t> option_length(std::span<const std::string> words) const {
    const std::string& word = words[0];
    const bool is_long = word.starts_with("--");
    const std::string name = word.substr(0, is_long ? word.find('=') : 2);
    const CLI::Option* option = app_.get_option_no_throw(name);
    if (option == nullptr) return unknown_option(word.substr(0, word.find('=')));
    if (option->get_items_expected_max() == 0) {
      if (is_long || word == name) return size_t{1};
      // Short flags may be joined: go on with the next letter.
      std::vector<std::string> rest(words.begin(), words.end());
      rest[0].erase(1, 1);
      return rest[0].starts_with("--") ? unknown_option(word) : option_length(rest);
    }
    const bool value_follows = word == name;
    const bool has_value = value_follows ? words.size() > 1 && words[1] != "--" : word != name + "=";
    if (!has_value) return Error{fmt::format("{} needs a value: {}.", name, option->get_type_name())};
    return size_t{value_follows ? 2U : 1U};
  }

  Error unknown_option(const std::string& name) const {
    const std::vector<std::string_view> known(long_names_.begin(), long_names_.end());
    return {fmt::format("unknown option '{}'{}.", name, suggestion(name, known))};
  }

  std::string first_extra_word() const {
    for (const std::string& word : app_.remaining()) {
      if (word != "--") return word;
    }
    return "--";
  }

  static constexpr std::string_view kOwnGroup = "Options";

  CLI::App app_;
  std::string group_{kOwnGroup};
  std::string usage_;
  std::vector<std::string> long_names_;
  std::vector<std::string>* command_line_ = nullptr;
  std::vector<std::string>* recorder_flags_ = nullptr;
};

}  // namespace

Result<ParsedArguments> parse_arguments(Command& command, const std::string& name,
                                        const std::string& description, std::span<const std::string> words) {
  Parser parser(name, description);
  command.declare(parser);
  return parser.parse(words);
}

}  // namespace nfr::cli
