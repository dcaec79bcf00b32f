// Reads the XML of a .jfc file, of version 1 or 2.

#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>

#include "jfr/recorder/settings_file.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

constexpr int kDeepestNesting = 32;

// Version 1 names an event by a path.
constexpr std::pair<std::string_view, std::string_view> kOldPaths[] = {
    {"vm/prof/execution_sample", "jdk.ExecutionSample"},
    {"vm/info", "jdk.JVMInformation"},
    {"java/thread_start", "jdk.ThreadStart"},
    {"java/thread_end", "jdk.ThreadEnd"},
    {"os/information", "jdk.OSInformation"},
    {"os/processor/cpu_information", "jdk.CPUInformation"},
    {"os/processor/context_switch_rate", "jdk.ThreadContextSwitchRate"},
    {"os/processor/cpu_load", "jdk.CPULoad"},
    {"os/system_process", "jdk.SystemProcess"},
    {"os/initial_environment_variable", "jdk.InitialEnvironmentVariable"},
    {"os/memory/physical_memory", "jdk.PhysicalMemory"},
    {"recordings/recording", "jdk.ActiveRecording"},
};

std::string attribute(const pugi::xml_node& node, const char* name) {
  return std::string(trim(node.attribute(name).value()));
}

std::optional<std::string> optional_attribute(const pugi::xml_node& node, const char* name) {
  return node.attribute(name).empty() ? std::nullopt : std::optional(attribute(node, name));
}

// A comment splits the text in two.
std::string text_of(const pugi::xml_node& node) {
  std::string text;
  for (const pugi::xml_node& part : node.children()) text += part.value();
  // What is copied from a web page may hold no-break spaces.
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    for (size_t at = text.find(space); at != std::string::npos; at = text.find(space, at))
      text.replace(at, space.size(), 1, ' ');
  }
  return std::string(trim(text));
}

// The parser's offsets count the bytes of UTF-8, so lines are counted in a text with that layout.
std::string laid_out_as_utf8(std::string_view text, pugi::xml_encoding encoding) {
  const bool big_endian = encoding == pugi::encoding_utf16_be;
  if (!big_endian && encoding != pugi::encoding_utf16_le) return std::string(text);
  std::string layout;
  for (size_t at = 0; at + 1 < text.size(); at += 2) {
    const int unit = static_cast<uint8_t>(text[at + (big_endian ? 0 : 1)]) << 8 |
                     static_cast<uint8_t>(text[at + (big_endian ? 1 : 0)]);
    const bool is_surrogate = (unit & 0xf800) == 0xd800;
    layout.append(unit < 0x80 ? 1 : unit < 0x800 || is_surrogate ? 2 : 3, unit == '\n' ? '\n' : ' ');
  }
  return layout;
}

std::string event_name(const pugi::xml_node& event) {
  const std::string path = attribute(event, "path");
  for (const auto& [old_path, name] : kOldPaths) {
    if (path == old_path) return std::string(name);
  }
  const std::string name = attribute(event, "name");
  constexpr std::string_view kJdk9Package = "com.oracle.";
  return name.starts_with(kJdk9Package) ? name.substr(kJdk9Package.size()) : name;
}

}  // namespace

class SettingsParser {
 public:
  SettingsParser(std::string_view text, const std::string& name) : text_(text) { file_.name_ = name; }

  Result<SettingsFile> parse() {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(text_.data(), text_.size());
    if (trim(text_).empty()) return Error{fmt::format("{} is empty", printable(file_.name_))};
    text_ = laid_out_as_utf8(text_, parsed.encoding);
    if (!parsed)
      return refuse(parsed.offset, fmt::format("it is not well-formed XML ({})", parsed.description()));
    const pugi::xml_node root = document.document_element();
    if (std::string_view(root.name()) != "configuration") {
      return refuse(root.offset_debug(),
                    fmt::format("it begins with <{}>, not <configuration>", printable(root.name())));
    }
    if (const Status read = read_children(root, 0); !read) return read.error();
    return std::move(file_);
  }

 private:
  using Input = SettingsFile::Input;
  using Test = SettingsFile::Test;

  size_t line_at(ptrdiff_t offset) {
    const size_t end = std::min(static_cast<size_t>(std::max<ptrdiff_t>(offset, 0)), text_.size());
    if (end > counted_)
      lines_ += static_cast<size_t>(
          std::ranges::count(std::string_view(text_).substr(counted_, end - counted_), '\n'));
    counted_ = std::max(counted_, end);
    return lines_;
  }

  Error refuse(ptrdiff_t offset, const std::string& cause) {
    return {fmt::format("{}, line {}: {}", printable(file_.name_), line_at(offset), cause)};
  }

  // A misspelt element would silently leave its events off.
  Error unknown(const pugi::xml_node& node, std::initializer_list<std::string_view> known) {
    return refuse(node.offset_debug(), fmt::format("unknown element <{}>{}", printable(node.name()),
                                                   suggestion(node.name(), {known.begin(), known.size()})));
  }

  Status read_children(const pugi::xml_node& parent, int depth) {
    if (depth > kDeepestNesting) return refuse(parent.offset_debug(), "the elements are nested too deeply");
    for (const pugi::xml_node& node : parent.children()) {
      const std::string_view name = node.name();
      Status read = name.empty()        ? Status()
                    : name == "event"   ? read_event(node)
                    : name == "control" ? read_control(node)
                    : name == "category" || name == "producer"
                        ? read_children(node, depth + 1)
                        : unknown(node, {"event", "control", "category"});
      if (!read) return read;
    }
    return {};
  }

  Status read_event(const pugi::xml_node& event) {
    if (event.attribute("name").empty() && event.attribute("path").empty()) {
      return refuse(event.offset_debug(), "<event> has no name");
    }
    for (const pugi::xml_node& node : event.children()) {
      if (node.type() != pugi::node_element) continue;
      if (std::string_view(node.name()) != "setting") return unknown(node, {"setting"});
      file_.assignments_.push_back({event_name(event), attribute(node, "name"), text_of(node),
                                    attribute(node, "control"), line_at(node.offset_debug())});
    }
    return {};
  }

  Status read_control(const pugi::xml_node& control) {
    for (const pugi::xml_node& node : control.children()) {
      const std::string_view kind = node.name();
      const std::string name = attribute(node, "name");
      if (kind == "flag") {
        file_.inputs_[name] = {Input::Kind::kFlag, text_of(node)};
      } else if (kind == "text") {
        file_.inputs_[name] = {
            attribute(node, "contentType") == "timespan" ? Input::Kind::kTime : Input::Kind::kText,
            text_of(node)};
      } else if (kind == "selection") {
        file_.inputs_[name] = read_selection(node);
      } else if (kind == "condition") {
        Result<Test> test = read_test(node, 0);
        if (!test) return test.error();
        file_.conditions_.push_back(
            {name, optional_attribute(node, "true"), optional_attribute(node, "false"), std::move(*test)});
      } else if (!kind.empty()) {
        return unknown(node, {"flag", "text", "selection", "condition"});
      }
    }
    return {};
  }

  static Input read_selection(const pugi::xml_node& selection) {
    Input input{Input::Kind::kSelection};
    for (const pugi::xml_node& option : selection.children("option")) {
      input.choices.emplace_back(attribute(option, "name"), text_of(option));
      if (input.choices.back().first == attribute(selection, "default"))
        input.value = input.choices.back().second;
    }
    return input;
  }

  Result<Test> read_test(const pugi::xml_node& node, int depth) {
    const std::string_view kind = node.name();
    if (depth > kDeepestNesting) return refuse(node.offset_debug(), "the conditions are nested too deeply");
    if (kind == "test") {
      if (attribute(node, "operator") != "equal")
        return refuse(node.offset_debug(), "a test's operator must be 'equal'");
      return Test{Test::Kind::kEqual, attribute(node, "name"), attribute(node, "value")};
    }
    if (depth > 0 && kind != "and" && kind != "or" && kind != "not")
      return unknown(node, {"test", "and", "or", "not"});
    Test test{kind == "or" ? Test::Kind::kAny : kind == "not" ? Test::Kind::kNone : Test::Kind::kAll};
    for (const pugi::xml_node& child : node.children()) {
      if (child.type() != pugi::node_element) continue;
      Result<Test> part = read_test(child, depth + 1);
      if (!part) return part;
      test.parts.push_back(std::move(*part));
    }
    return test;
  }

  std::string text_;
  size_t counted_ = 0;
  size_t lines_ = 1;
  SettingsFile file_;
};

Result<SettingsFile> SettingsFile::parse(std::string_view text, const std::string& name) {
  return SettingsParser(text, name).parse();
}

}  // namespace nfr::jfr
