#include "cli/completion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/recorder_commands.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

class Candidates {
 public:
  explicit Candidates(std::string_view typed) : typed_(typed) {}

  void add(std::string_view word, std::string_view description = "") {
    if (word.starts_with(typed_)) text += fmt::format("{}\t{}\n", word, description);
  }

  // From the lines "  KEY  What it does" that follow `heading`, up to an empty one.
  void add_keys(std::string_view before, std::string_view help, std::string_view heading) {
    help.remove_prefix(std::min(help.find(heading), help.size()));
    for (const std::string_view line : split(help.substr(0, help.find("\n\n")), "\n")) {
      const std::string_view key = trim(line).substr(0, trim(line).find(' '));
      if (line.starts_with("  ") && key.find('#') == std::string_view::npos)
        add(fmt::format("{}{}=", before, key), trim(trim(line).substr(key.size())));
    }
  }

  // For KEY=..., if the key takes one of a few words.
  bool add_values(std::string_view before, std::string_view option) {
    const std::string_view key = option.substr(0, option.find('='));
    const std::vector<std::string_view> values = recorder_option_values(key);
    for (const std::string_view value : values) add(fmt::format("{}{}={}", before, key, value));
    return !values.empty();
  }

  void add_recorder_commands() {
    const std::string list = recorder_help("JFR.");
    for (const std::string_view line : split(list, "\n")) {
      if (line.starts_with("JFR.")) add(line);
    }
  }

  std::string text;

 private:
  std::string_view typed_;
};

// An option or an argument.
struct Slot {
  std::vector<std::string> names;
  // Empty for a flag.
  std::string value_name;
  std::string help;
  std::vector<std::string> values;
};

class Declarations final : public Options {
 public:
  void option(std::string names, std::string value_name, std::string&, std::string help) override {
    add_option(names, std::move(value_name), std::move(help));
  }
  void repeated_option(std::string names, std::string value_name, std::vector<std::string>&,
                       std::string help) override {
    add_option(names, std::move(value_name), std::move(help));
  }
  void flag(std::string names, bool&, std::string help) override { add_option(names, "", std::move(help)); }
  void flag_with_value(std::string names, std::string, std::string&, std::string help) override {
    add_option(names, "", std::move(help));
  }
  void positional(std::string name, std::string&, std::string) override {
    arguments.push_back({{name}, name});
  }
  void positionals(std::string name, std::vector<std::string>&, std::string, bool) override {
    arguments.push_back({{name}, name});
    last_repeats = true;
  }
  void command_line(std::string name, std::vector<std::string>&, std::string) override { rest = name; }
  void footer(std::string) override {}
  void suggest(std::string_view name, std::span<const std::string_view> values) override {
    if (Slot* slot = find(name.starts_with('-') ? options : arguments, name))
      slot->values.assign(values.begin(), values.end());
  }

  static Slot* find(std::vector<Slot>& slots, std::string_view name) {
    const auto found = std::ranges::find_if(
        slots, [&](const Slot& slot) { return std::ranges::count(slot.names, name) > 0; });
    return found != slots.end() ? &*found : nullptr;
  }

  std::vector<Slot> options{{{"-h", "--help"}, "", "Show this help"}};
  std::vector<Slot> arguments;
  bool last_repeats = false;
  // The name of its command line, if it takes one.
  std::string rest;

 private:
  void add_option(std::string_view names, std::string value_name, std::string help) {
    const std::vector<std::string_view> each = split(names, ",");
    options.push_back({{each.begin(), each.end()}, std::move(value_name), std::move(help)});
  }
};

std::string complete_value(const Slot& slot, std::string_view typed, std::string_view before = "") {
  for (const std::string_view name : {"FILE", "OUT", "BEFORE", "AFTER"}) {
    if (slot.value_name.starts_with(name)) return ":files\n";
  }
  if (slot.value_name.starts_with("DIR")) return ":directories\n";
  if (slot.value_name == "PID") return ":processes\n";
  Candidates candidates(typed);
  for (const std::string& value : slot.values) candidates.add(std::string(before) + value);
  return candidates.text;
}

// It begins at `first`, counted from 0.
std::string complete_rest(std::string_view name, std::span<const std::string> words, size_t first) {
  if (name == "PROGRAM") return fmt::format(":program {}\n", first + 1);
  const size_t typed_so_far = words.size() - 1 - first;
  if (typed_so_far == 0) return ":processes\n";
  if (name == "PID") return "";
  Candidates candidates(words.back());
  if (words.back().find('=') != std::string::npos)
    return candidates.add_values("", words.back()) ? candidates.text : ":files\n";
  typed_so_far == 1 ? candidates.add_recorder_commands()
                    : candidates.add_keys("", recorder_help(words[first + 1]), "Options, as");
  return candidates.text;
}

std::string complete_command(Command& command, std::span<const std::string> words) {
  Declarations declared;
  command.declare(declared);
  const size_t last = words.size() - 1;
  size_t arguments = 0;
  for (size_t at = 1; at < last; at++) {
    const bool is_argument = !words[at].starts_with('-') || words[at] == "-";
    if (!declared.rest.empty() && (is_argument || words[at] == "--"))
      return complete_rest(declared.rest, words, is_argument ? at : at + 1);
    arguments += is_argument ? 1 : 0;
    const Slot* option = Declarations::find(declared.options, words[at]);
    if (option != nullptr && !option->value_name.empty() && ++at == last)
      return complete_value(*option, words[last]);
  }
  const std::string& typed = words[last];
  if (const size_t equals = typed.find('='); typed.starts_with("--") && equals != std::string::npos) {
    const Slot* option = Declarations::find(declared.options, typed.substr(0, equals));
    return option != nullptr ? complete_value(*option, typed, typed.substr(0, equals + 1)) : "";
  }
  if (typed.starts_with('-')) {
    Candidates candidates(typed);
    for (const Slot& option : declared.options) {
      for (const std::string& name : option.names) candidates.add(name, option.help);
    }
    return candidates.text;
  }
  if (!declared.rest.empty()) return complete_rest(declared.rest, words, last);
  if (declared.last_repeats) arguments = std::min(arguments, declared.arguments.size() - 1);
  return arguments < declared.arguments.size() ? complete_value(declared.arguments[arguments], typed) : "";
}

std::string complete_flags(std::span<const std::string> words) {
  const auto other =
      std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('-'); });
  if (other != words.end())
    return complete_rest("PROGRAM", words, static_cast<size_t>(other - words.begin()));
  const std::string& typed = words.back();
  Candidates candidates(typed);
  for (const std::string flag : {"-XX:StartFlightRecording", "-XX:FlightRecorderOptions"}) {
    const std::string help = recorder_help(flag);
    if (!typed.starts_with(flag + ':')) {
      if (!help.empty()) candidates.add(flag + ':');
      continue;
    }
    const size_t comma = typed.rfind(',');
    const std::string before = typed.substr(0, (comma != std::string::npos ? comma : flag.size()) + 1);
    if (typed.find('=', before.size()) == std::string::npos ||
        !candidates.add_values(before, typed.substr(before.size())))
      candidates.add_keys(before, help, flag + " options:");
  }
  return candidates.text;
}

}  // namespace

std::string complete(const std::vector<CommandEntry>& commands, std::span<const std::string> words) {
  if (words.empty()) return "";
  if (words[0].starts_with("-X")) return complete_flags(words);
  const bool wants_topic = words.size() == 2 && words[0] == "help";
  Candidates candidates(words.back());
  for (const CommandEntry& entry : commands) {
    if (words.size() == 1 || wants_topic) candidates.add(entry.name, entry.description);
    if (words.size() > 1 && words[0] == entry.name) return complete_command(*entry.make(), words);
  }
  if (wants_topic) candidates.add_recorder_commands();
  if (words.size() > 1) return candidates.text;
  if (!words[0].starts_with('-')) {
    candidates.add("help", "Show the options of a command");
    return candidates.text;
  }
  candidates.add("--help", "Show the commands");
  candidates.add("--version", "Show the version");
  return candidates.text + complete_flags(words);
}

}  // namespace nfr::cli
