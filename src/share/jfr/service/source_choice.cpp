#include "jfr/service/source_choice.hpp"

#include <fmt/format.h>

#include "jfr/dcmd/commands.hpp"
#include "jfr/recorder/hook_options.hpp"
#include "jfr/sources/kernel_source.hpp"
#include "jfr/sources/proc_source.hpp"
#include "jfr/sources/suspend_source.hpp"
#include "runtime/host/control_client.hpp"
#include "runtime/host/mapped_file.hpp"
#include "runtime/process/inspection.hpp"
#include "symbols/go_table.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

constexpr const char* kWhyNoSuspend = "source=suspend may work, but can cut a write short";

struct Attempt {
  std::unique_ptr<SampleSource> source;
  os::Access access;
};

Attempt try_source(SourceKind kind, const SourceTarget& target) {
  const os::Access access = access_to_source(kind, target.launching || target.root == SourceTarget::kMany
                                                       ? std::nullopt
                                                       : std::optional(target.root));
  log_debug("the {} source is {}{}{}", name_of(kind), access.is_usable() ? "permitted" : "not available",
            access.cause.empty() ? "" : ": ", access.cause);
  if (!access.is_usable()) return {nullptr, access};
  if (kind == SourceKind::kSuspend) return {make_suspend_source(target), access};
  if (kind == SourceKind::kProc) return {make_proc_source(target), access};
  Result<std::unique_ptr<SampleSource>> source = make_kernel_source(target);
  if (source) return {std::move(*source), access};
  return {nullptr, {os::Access::Level::kDenied, source.error().message, source.error().remedy}};
}

os::Access access_to_agent(std::optional<ProcessId> process) {
  using enum os::Access::Level;
  constexpr Nanos kProbePatience = 2 * kSecond;
  const Result<std::string> library = find_agent_library();
  if (!library && library.error().not_implemented)
    return {kNotImplemented, "it is not implemented on this platform"};
  if (!process) {
    if (library) return {};
    const std::string& message = library.error().message;
    return {kDenied, printable(message.substr(0, message.find('\n'))), "Install nfr with `make install`."};
  }
  if (os::send_command(*process, dcmd::kListCommand, kProbePatience)) return {};
  return {kDenied, "it has no recorder that this user can reach, and nfr injects no code",
          "Start it with `nfr -XX:StartFlightRecording PROGRAM`."};
}

std::string in_words(const os::Access& access) {
  return access.cause + (access.remedy.empty() ? "." : ".\n" + access.remedy);
}

ChosenSource chosen(Attempt attempt, std::string reason) {
  if (!attempt.access.cause.empty()) reason += "; " + attempt.access.cause;
  return {std::move(attempt.source), std::move(reason)};
}

}  // namespace

os::Access access_to_source(SourceKind kind, std::optional<ProcessId> process) {
  if (kind == SourceKind::kAgent) return access_to_agent(process);
  if (kind == SourceKind::kProc) return os::inspection_access(process);
  os::Access access =
      kind == SourceKind::kKernel ? os::kernel_sampler_access(process) : os::suspension_access(process);
  if (access.is_usable() && process && !os::has_native_word_size(*process)) {
    return {os::Access::Level::kDenied, "it is built for another word size",
            "Use a build of nfr for that word size."};
  }
  return access;
}

Result<ChosenSource> open_source(SourceKind kind, const SourceTarget& target, Console& console, Stops stops) {
  if (kind != SourceKind::kAutomatic) {
    Attempt asked = try_source(kind, target);
    if (asked.source == nullptr)
      return Error{fmt::format("the {} source is not available: {}", name_of(kind), in_words(asked.access))};
    return chosen(std::move(asked), "it was asked for");
  }
  // Even when it is blind to system time, since a stop can cut a transfer short.
  Attempt kernel = try_source(SourceKind::kKernel, target);
  if (kernel.source != nullptr) return chosen(std::move(kernel), "it never interrupts the program");
  if (stops == Stops::kForbidden) return Error{kernel.access.cause + ". " + kWhyNoSuspend};
  Attempt suspend = try_source(SourceKind::kSuspend, target);
  if (suspend.source != nullptr) {
    const std::string reason = "the kernel source is not available: " + kernel.access.cause;
    if (kernel.access.level == os::Access::Level::kDenied)
      console.note(reason + ". Each sample will stop a thread briefly.");
    return chosen(std::move(suspend), reason);
  }
  const std::string ways_round =
      target.launching
          ? ""
          : "\nOr start it with `nfr record -- PROGRAM`, which needs no rights. --source proc gives "
            "CPU by thread, without stacks.";
  if (kernel.access.cause == suspend.access.cause) return Error{in_words(kernel.access) + ways_round};
  return Error{fmt::format("no source can take its stacks.\nkernel: {}. {}\nsuspend: {}. {}{}",
                           kernel.access.cause, kernel.access.remedy, suspend.access.cause,
                           suspend.access.remedy, ways_round)};
}

CoverPolicy cover_policy(SourceKind asked, Stops stops) {
  CoverPolicy policy;
  if (asked == SourceKind::kAutomatic) policy.sources.push_back(SourceKind::kKernel);
  if (asked == SourceKind::kAutomatic && stops == Stops::kAllowed)
    policy.sources.push_back(SourceKind::kSuspend);
  policy.open = [](SourceKind kind, const SourceTarget& target) -> Result<std::unique_ptr<SampleSource>> {
    if (kind == SourceKind::kKernel) return make_kernel_source(target);
    return make_suspend_source(target);
  };
  return policy;
}

std::string LaunchPlan::why_the_agent() const {
  return source == SourceKind::kAutomatic ? "the program was launched, and the agent needs no privilege"
                                          : "it was asked for";
}

Result<ChosenSource> LaunchPlan::open(ProcessId process, Nanos interval, Console& console) const {
  Result<ChosenSource> opened = open_source(source, {process, true, interval, is_go}, console, stops);
  if (source != SourceKind::kAutomatic) return opened;
  // The program still runs, and the recording has the other events.
  if (!opened) {
    console.note("the recording will have no samples: " + opened.error().message);
    opened = ChosenSource{make_proc_source({process, true}), "no other source is available"};
  }
  opened->reason = fmt::format("the agent cannot enter the program: {}; {}", agent.obstacle, opened->reason);
  return opened;
}

static Result<LaunchPlan> choose_for_launch(const std::string& program_path, SourceKind source, Stops stops,
                                            bool with_hooks) {
  if (source != SourceKind::kAutomatic && source != SourceKind::kAgent) return LaunchPlan{source, false};
  Result<AgentPlan> agent = plan_agent(program_path, with_hooks);
  if (!agent && agent.error().not_implemented) {
    if (source == SourceKind::kAgent) return Error{"the agent source is not implemented on this platform"};
    return LaunchPlan{source, false, {"", "this platform has none"}};
  }
  if (!agent) return agent.error();
  if (!agent->obstacle.empty()) log_debug("the agent cannot enter {}: {}", program_path, agent->obstacle);
  if (source == SourceKind::kAgent || !agent->is_open_to_other_sources)
    return LaunchPlan{source, true, *agent};
  const os::Access kernel = os::kernel_sampler_access(std::nullopt);
  const os::Access suspend = os::suspension_access(std::nullopt);
  if (kernel.is_usable() || (suspend.is_usable() && stops == Stops::kAllowed))
    return LaunchPlan{source, false, {"", agent->obstacle}};
  if (suspend.is_usable()) {
    agent->obstacle += fmt::format(".\nNor can the kernel source: {}. {}", kernel.cause, kWhyNoSuspend);
    return LaunchPlan{source, true, *agent};
  }
  agent->obstacle += fmt::format(".\nNor can another source: {}, and {}. `nfr doctor` says what would help",
                                 kernel.cause, suspend.cause);
  return LaunchPlan{source, true, *agent};
}

static std::string hook_obstacle_in(const LaunchPlan& plan) {
  if (!plan.agent.obstacle.empty())
    return "the agent cannot enter the program: " +
           plan.agent.obstacle.substr(0, plan.agent.obstacle.find(".\n"));
  return plan.uses_agent ? ""
                         : fmt::format("they need the agent, and the source is {}", name_of(plan.source));
}

Result<LaunchPlan> plan_launch(const std::string& program_path, SourceKind source, Stops stops,
                               bool wants_hooks) {
  const bool with_hooks = wants_hooks && NFR_HAS_HOOKS;
  Result<LaunchPlan> plan = choose_for_launch(program_path, source, stops, with_hooks);
  if (plan) plan->stops = stops;
  if (plan) plan->hook_obstacle = with_hooks ? hook_obstacle_in(*plan) : usual_hook_obstacle();
  const auto file = plan && !plan->uses_agent ? os::map_file(program_path) : Error{};
  if (file) plan->is_go = is_go_program(ElfFile((*file)->bytes()));
  return plan;
}

}  // namespace nfr::jfr
