#include <fmt/format.h>

#include <map>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "jfr/dcmd/commands.hpp"
#include "runtime/host/control_channel.hpp"
#include "runtime/host/control_client.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

constexpr Nanos kListPatience = 2 * kSecond;

// By the id that the recorder knows.
using Rows = std::map<ProcessId, std::string>;

Rows ask_for_rows(ProcessId process, os::Side side) {
  Rows rows;
  const std::string reply =
      os::send_command(process, dcmd::kListCommand, kListPatience, side).value_or({}).text;
  for (const std::string_view line : split(reply, "\n")) {
    const std::vector<std::string_view> fields = split(line, "\t");
    if (const auto id = fields.size() >= 2 ? parse_number<ProcessId>(fields[0]) : std::nullopt)
      rows[*id] =
          fmt::format("{:>10}  {}", printable(fields[1]), fields.size() > 2 ? printable(fields[2]) : "");
  }
  return rows;
}

class ListCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.footer("Shows the processes that `nfr cmd` can reach, and how many recordings each has running.");
  }

  int run() override {
    Rows rows;
    for (const ProcessId process : os::published_processes()) {
      if (!rows.contains(process)) rows.merge(ask_for_rows(process, os::Side::kCaller));
    }
    for (const ProcessId process : os::all_processes()) {
      if (rows.contains(process) || !os::has_recorder(process, os::Side::kProcess)) continue;
      const Rows inside = ask_for_rows(process, os::Side::kProcess);
      if (const auto row = inside.find(os::id_from_inside(process)); row != inside.end())
        rows[process] = row->second;
    }
    if (rows.empty()) {
      note("no recorded process is running. Start one with `nfr -XX:StartFlightRecording PROGRAM`.");
      return kDone;
    }
    std::string text = fmt::format("{:>8} {:>10}  {}\n", "PID", "RECORDINGS", "COMMAND");
    for (const auto& [id, row] : rows) text += fmt::format("{:>8} {}\n", id, row);
    return print_result(text);
  }
};

}  // namespace

std::unique_ptr<Command> make_list_command() { return std::make_unique<ListCommand>(); }

}  // namespace nfr::cli
