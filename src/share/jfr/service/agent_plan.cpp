#include "jfr/service/agent_plan.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "runtime/agent/loader_name.hpp"
#include "runtime/cpu/cpu_abi.hpp"
#include "runtime/host/background.hpp"
#include "runtime/host/mapped_file.hpp"
#include "runtime/process/launcher.hpp"
#include "runtime/process/process.hpp"
#include "runtime/process/program_search.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/go_table.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

// Absent unless it is a dynamically linked program, or a script for one.
std::optional<std::string> loader_of(const std::string& path, bool may_be_script = true) {
  constexpr size_t kMaxFirstLineLength = 256;
  const auto file = os::map_file(path);
  if (!file) return std::nullopt;
  const ByteSpan bytes = (*file)->bytes();
  if (const std::string_view head = as_text(bytes).substr(0, kMaxFirstLineLength); head.starts_with("#!")) {
    const std::vector<std::string_view> words = split(head.substr(2), " \t\n");
    return may_be_script && !words.empty() ? loader_of(std::string(words[0]), false) : std::nullopt;
  }
  if (!ElfFile::has_magic(bytes)) return std::nullopt;
  const ElfFile program(bytes);
  const elf::Segment* loader = program.segment(elf::kInterpreter);
  if (loader == nullptr) return std::nullopt;
  return std::string(c_string(slice(bytes, loader->offset, loader->file_size)));
}

// Why its loader would fail on the agent, and end it. Empty if it would not.
std::string loader_obstacle(const std::string& program_path) {
  const std::optional<std::string> theirs = loader_of(program_path);
  const std::optional<std::string> ours = loader_of(os::own_executable().value_or(""));
  if (!theirs) return "";
  const auto is_musl = [](const std::string& loader) { return base_name(loader).starts_with("ld-musl-"); };
  if (ours && is_musl(*theirs) != is_musl(*ours)) return "it uses another C library than nfr does";
  std::error_code ignored;
  return is_loader_too_old(std::filesystem::canonical(*theirs, ignored).string())
             ? "its glibc is older than 2.17"
             : "";
}

}  // namespace

Result<std::string> find_agent_library(bool with_hooks) {
  if (!NFR_HAS_AGENT) return FUNCTIONALITY_NOT_IMPLEMENTED;
  const Result<std::string> self = os::own_executable();
  if (!self) return Error{"cannot find the agent: " + self.error().message};
  const std::filesystem::path library = std::filesystem::path(*self).parent_path().parent_path() / "lib" /
                                        (with_hooks ? "nfr/libnfr.so" : "libnfr.so");
  if (const auto file = os::map_file(library.string()); !file) {
    return Error{fmt::format(
        "cannot read the agent {}: {}\nnfr expects it in the lib directory beside its own bin directory.",
        library.string(), file.error().message)};
  }
  return library.string();
}

std::string with_hook_settings(std::string address, const Settings& first) {
  if (!first.needs_hooks()) return address;
  address += kHookSettingsMark;
  for (const int64_t value : first.hooks()) address += fmt::format("{},", value);
  return address;
}

Result<AgentPlan> plan_agent(const std::string& program_path, bool with_hooks) {
  const Result<std::string> library = find_agent_library(with_hooks);
  if (!library) return library.error();
  if (std::string obstacle = loader_obstacle(program_path); !obstacle.empty())
    return AgentPlan{"", std::move(obstacle), true};
  AgentPlan plan{*library, os::privileges_bar_agent(program_path)};
  const auto file = os::map_file(program_path);
  if (!file || !ElfFile::has_magic((*file)->bytes())) return plan;
  const ElfFile program((*file)->bytes());
  if (program.header().machine != kCpuAbi.elf_machine)
    return AgentPlan{"", "it is built for another CPU or word size"};
  if (!plan.obstacle.empty()) return plan;
  if (program.segment(elf::kInterpreter) == nullptr)
    return AgentPlan{*library, "it is statically linked", true};
  if (is_go_program(program)) return AgentPlan{*library, "Go takes the agent's signal for itself", true};
  return plan;
}

ProgramStart describe_launch(const std::string& path, const std::vector<std::string>& arguments) {
  return {.name = std::string(base_name(path)),
          .command = shell_quote(arguments),
          .environment = os::initial_environment(os::own_process_id()).value_or({})};
}

std::string why_no_samples(const std::string& program, const AgentPlan& plan) {
  return fmt::format("{} has no samples, because the agent could not enter it{}.", printable(program),
                     plan.obstacle.empty() ? "" : ": " + plan.obstacle);
}

}  // namespace nfr::jfr
