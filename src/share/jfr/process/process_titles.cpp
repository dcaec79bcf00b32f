#include "jfr/process/process_titles.hpp"

#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

constexpr size_t kMaxTitleLength = 256;
// A process usually takes its title just after it starts, and many do not live long.
constexpr Nanos kYoungPeriod = 50 * kMillisecond;
constexpr Nanos kYouth = kSecond;
constexpr Nanos kPeriod = kSecond;

bool may_have_new_title(RecordedProcess& process, Nanos now, bool urgent) {
  const bool is_young = process.title_read - process.program_started < kYouth;
  if (!urgent && now - process.title_read < (is_young ? kYoungPeriod : kPeriod)) return false;
  process.title_read = now;
  return process.title_gate.is_outdated(process.id);
}

}  // namespace

// A title is one argument, and what it does not fill is padded. So is the path of a program that has no
// arguments, or only empty ones.
std::string title_in(std::span<const std::string> arguments, std::string_view program_name) {
  const auto is_padding = [](const std::string& argument) { return trim(argument).empty(); };
  if (arguments.empty() || !std::ranges::all_of(arguments.subspan(1), is_padding)) return "";
  const std::string_view text = trim(arguments[0]);
  const bool is_path = text.substr(text.find_last_of("/\\") + 1) == program_name;
  const bool is_title = text.find(": ") != std::string_view::npos ||
                        (!is_path && (arguments.size() > 1 || arguments[0].find(' ') != std::string::npos));
  return is_title ? std::string(text.substr(0, kMaxTitleLength)) : "";
}

void read_titles(ProcessTable& processes, ChunkWriter& writer, Nanos now, bool urgent) {
  for (auto& [id, process] : processes.all()) {
    if (!may_have_new_title(process, now, urgent)) continue;
    std::string title = title_in(os::arguments_of(id).value_or({}), process.program.name);
    // Asked last, since only then was the id still this process's when it was read.
    if (title.empty() || title == process.title || (process.exit_watch && process.exit_watch->has_exited()))
      continue;
    process.title = std::move(title);
    write_listing(process, writer, now);
  }
}

void read_command_line(RecordedProcess& process, ChunkWriter& writer, Nanos now) {
  const std::vector<std::string> arguments = os::arguments_of(process.id).value_or({});
  const std::string title = title_in(arguments, process.program.name);
  std::string& kept = title.empty() ? process.program.command : process.title;
  const std::string text = title.empty() ? shell_quote(arguments) : title;
  if (!text.empty() && std::exchange(kept, text) != text) write_listing(process, writer, now);
}

void write_listing(const RecordedProcess& process, ChunkWriter& writer, Nanos now) {
  const std::string id = std::to_string(process.id);
  writer.write(now, process.title.empty() ? events::SystemProcess{id, process.program.command, ""}
                                          : events::SystemProcess{id, process.title, process.program.name});
}

}  // namespace nfr::jfr
