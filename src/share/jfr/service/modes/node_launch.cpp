#include "jfr/service/modes/node_launch.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

// The first also turns on a log in the working directory. The last two send it to a temporary file without a
// name instead: one that is no regular file would make V8 log to standard output. NODE_OPTIONS refuses those
// two.
constexpr std::string_view kNodeFlags[] = {"--perf-basic-prof", "--interpreted-frames-native-stack",
                                           "--no-logfile-per-isolate", "--logfile=+"};

bool asks_for_log(std::string_view word) {
  return word.find("--perf") != std::string_view::npos || word.starts_with("--prof") ||
         word.starts_with("--log");
}

// With the flags, node aborts if it cannot write its map there.
bool has_writable_tmp() {
  std::FILE* file = std::tmpfile();
  return file != nullptr && std::fclose(file) == 0;
}

}  // namespace

std::vector<std::string> with_names_for_node(const std::string& path, std::vector<std::string> arguments) {
  if (base_name(path) != "node" && base_name(path) != "nodejs") return arguments;
  const char* options = std::getenv("NODE_OPTIONS");
  const auto script = std::find_if(arguments.begin() + 1, arguments.end(),
                                   [](const std::string& word) { return !word.starts_with('-'); });
  if ((options != nullptr && asks_for_log(options)) ||
      std::any_of(arguments.begin() + 1, script, asks_for_log) || !has_writable_tmp())
    return arguments;
  arguments.insert(arguments.begin() + 1, std::begin(kNodeFlags), std::end(kNodeFlags));
  return arguments;
}

NodeMapRemover::~NodeMapRemover() {
  processes_.remove_listener(*this);
  for (auto& [id, process] : processes_.all()) on_process_end(process, 0);
}

void NodeMapRemover::on_process_end(RecordedProcess& process, Nanos) {
  std::error_code ignored;
  if (process.program.command.find(join(kNodeFlags, " ")) != std::string::npos)
    std::filesystem::remove("/tmp/perf-" + std::to_string(process.id) + ".map", ignored);
}

}  // namespace nfr::jfr
