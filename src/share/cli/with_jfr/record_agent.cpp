#include "cli/with_jfr/record_agent.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "runtime/background.hpp"
#include "runtime/cpu_abi.hpp"
#include "runtime/launcher.hpp"
#include "runtime/mapped_file.hpp"
#include "runtime/process.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/go_table.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

// Absent unless it is a dynamically linked program, or a script for one.
std::optional<bool> is_loaded_by_musl(const std::string& path, bool may_be_script = true) {
  constexpr size_t kLongestFirstLine = 256;
  const auto file = os::map_file(path);
  if (!file) return std::nullopt;
  const ByteSpan bytes = (*file)->bytes();
  if (const std::string_view head = as_text(bytes).substr(0, kLongestFirstLine); head.starts_with("#!")) {
    const std::vector<std::string_view> words = split(head.substr(2), " \t\n");
    return may_be_script && !words.empty() ? is_loaded_by_musl(std::string(words[0]), false) : std::nullopt;
  }
  if (!ElfFile::has_magic(bytes)) return std::nullopt;
  const ElfFile program(bytes);
  const elf::Segment* loader = program.segment(elf::kInterpreter);
  if (loader == nullptr) return std::nullopt;
  return base_name(c_string(slice(bytes, loader->offset, loader->file_size))).starts_with("ld-musl-");
}

// Its loader would fail on the agent, and end it.
bool has_other_c_library(const std::string& program_path) {
  const std::optional<bool> theirs = is_loaded_by_musl(program_path);
  const std::optional<bool> ours = is_loaded_by_musl(os::own_executable().value_or(""));
  return theirs && ours && *theirs != *ours;
}

}  // namespace

Result<std::string> find_agent_library() {
  if (!NFR_HAS_AGENT) return FUNCTIONALITY_NOT_IMPLEMENTED;
  const Result<std::string> self = os::own_executable();
  if (!self) return Error{"cannot find the agent: " + self.error().message};
  const std::filesystem::path library =
      std::filesystem::path(*self).parent_path().parent_path() / "lib" / "libnfr.so";
  if (const auto file = os::map_file(library.string()); !file) {
    return Error{fmt::format(
        "cannot read the agent {}: {}\nnfr expects it in the lib directory beside its own bin directory.",
        library.string(), file.error().message)};
  }
  return library.string();
}

Result<AgentPlan> plan_agent(const std::string& program_path) {
  const Result<std::string> library = find_agent_library();
  if (!library) return library.error();
  if (has_other_c_library(program_path))
    return AgentPlan{"", "it uses another C library than nfr does", true};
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

jfr::ProgramStart describe_launch(const std::string& path, const std::vector<std::string>& arguments) {
  return {.name = std::string(base_name(path)),
          .command = shell_quote(arguments),
          .environment = os::initial_environment(os::own_process_id()).value_or({})};
}

std::string why_no_samples(const std::string& program, const AgentPlan& plan) {
  const std::string_view cause = plan.obstacle.empty()
                                     ? "it may gain privileges as it starts, use ThreadSanitizer, run under "
                                       "a static interpreter, or have too "
                                       "low a limit on memory, file size or descriptors"
                                     : std::string_view(plan.obstacle);
  return fmt::format("{} has no samples, because the agent could not enter it: {}.", printable(program),
                     cause);
}

}  // namespace nfr::cli
