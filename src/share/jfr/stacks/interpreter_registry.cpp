#include "jfr/stacks/interpreter_registry.hpp"

#include <fmt/format.h>

#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

constexpr size_t kMaxKnownModules = 16384;

constexpr std::string_view kAdviceForNode =
    "JavaScript functions have no names, since node keeps no map of its code. Start it with `nfr record -- "
    "node ...`, or "
    "give node the flags --perf-basic-prof --interpreted-frames-native-stack";
constexpr std::string_view kAdviceForJvm =
    "Java methods have no names, since the JVM keeps no map of its code. For Java code use the JVM's own "
    "-XX:StartFlightRecording. For mixed stacks give it -XX:+PreserveFramePointer, and run `jcmd PID "
    "Compiler.perfmap` "
    "before recording";

}  // namespace

const ProcessInterpreter& InterpreterRegistry::of(RecordedProcess& process) {
  const AddressSpace& space = process.address_space;
  ProcessInterpreter& own = process.interpreter;
  if (own.searched_version == space.version()) return own;
  own = {.searched_version = space.version()};
  if (modules_.size() > kMaxKnownModules) {
    for (auto entry = modules_.begin(); entry != modules_.end();)
      entry = entry->second != nullptr ? std::next(entry) : modules_.erase(entry);
  }
  for (const ModuleMap* map : {&space.reported(), &space.observed()}) {
    for (const MappedModule& mapped : map->modules()) {
      const auto [known, is_new] = modules_.try_emplace(mapped.module->id());
      if (is_new) known.value() = InterpreterModule::of(*mapped.module);
      if (known->second == nullptr || !mapped.is_whole() ||
          (own.module != nullptr && own.loaded.is_readable()))
        continue;
      own.module = known->second;
      own.loaded = own.module->loaded_at(mapped);
    }
  }
  return own;
}

bool InterpreterRegistry::hides(ModuleId module, std::string_view function) const {
  const auto known = modules_.find(module);
  if (known == modules_.end() || known->second == nullptr) return false;
  const InterpreterModule& interpreter = *known->second;
  return interpreter.has_chains && (interpreter.is_apart || interpreter.dialect().is_own_function(function));
}

void InterpreterRegistry::note_unnamed_code(const RecordedProcess& process) {
  if (process.generated_code->has_names() || advice_.size() == 2) return;
  for (const MappedModule& mapped : process.address_space.observed().modules()) {
    const std::string& name = mapped.module->name();
    if (name == "node" || name.starts_with("libnode.so")) advice_.insert(kAdviceForNode);
    if (name == "libjvm.so") advice_.insert(kAdviceForJvm);
  }
}

void InterpreterRegistry::tell_once(std::string problem, Nanos now, LossLog& losses) {
  if (told_.contains(problem)) return losses.write_notice(now, problem);
  losses.write_problem(now, *told_.insert(std::move(problem)).first);
}

void InterpreterRegistry::write_counts(Nanos now, ChunkWriter& writer, LossLog& losses) {
  // A few are torn in every recording.
  constexpr uint64_t kTolerableShare = 100, kTolerableCount = 5;
  for (const std::string_view advice : std::exchange(advice_, {}))
    tell_once(std::string(advice), now, losses);
  for (const auto& [id, interpreter] : modules_) {
    if (interpreter == nullptr) continue;
    const std::string title = interpreter->title();
    const uint64_t stacks = std::exchange(interpreter->stacks, 0);
    const uint64_t failures = std::exchange(interpreter->failures, 0);
    if (stacks > 0)
      writer.write(now, events::InterpreterStacks{title, static_cast<int64_t>(stacks),
                                                  static_cast<int64_t>(failures)});
    if (failures > kTolerableCount && failures * kTolerableShare > stacks)
      losses.write_problem(now, fmt::format("{} of {} stacks in {} have only their native frames, since the "
                                            "interpreter's could not be read or placed",
                                            format_count(failures), format_count(stacks), title));
    if (!std::exchange(interpreter->has_stacks_without_chains, false)) continue;
    const std::string refusal = interpreter->why_refused();
    tell_once(fmt::format("{} has native stacks only: {}", title,
                          !refusal.empty() ? refusal
                                           : "the kernel source cannot copy an interpreter's frames. The "
                                             "agent and --source suspend can"),
              now, losses);
  }
}

}  // namespace nfr::jfr
