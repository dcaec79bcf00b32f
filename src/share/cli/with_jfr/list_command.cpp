#include <fmt/core.h>

#include <map>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "runtime/control_channel.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

constexpr Nanos kListPatience = 2 * kSecond;

class ListCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.footer("Shows the processes that `nfr cmd` can reach, and how many recordings each has running.");
  }

  int run() override {
    std::map<ProcessId, std::string> rows;
    for (const ProcessId process : os::published_processes()) {
      if (rows.contains(process)) continue;
      const Result<os::ControlReply> reply = os::send_command(process, kListCommand, kListPatience);
      if (!reply) continue;
      for (const std::string_view line : split(reply->text, "\n")) {
        const std::vector<std::string_view> fields = split(line, "\t");
        const std::optional<ProcessId> id =
            fields.size() >= 2 ? parse_number<ProcessId>(fields[0]) : std::nullopt;
        if (id)
          rows[*id] = fmt::format("{:>8} {:>10}  {}\n", *id, printable(fields[1]),
                                  fields.size() > 2 ? printable(fields[2]) : "");
      }
    }
    if (rows.empty()) {
      note("no recorded process is running. Start one with `nfr -XX:StartFlightRecording PROGRAM`.");
      return kDone;
    }
    std::string text = fmt::format("{:>8} {:>10}  {}\n", "PID", "RECORDINGS", "COMMAND");
    for (const auto& [id, row] : rows) text += row;
    return print_result(text);
  }
};

}  // namespace

std::unique_ptr<Command> make_list_command() { return std::make_unique<ListCommand>(); }

}  // namespace nfr::cli
