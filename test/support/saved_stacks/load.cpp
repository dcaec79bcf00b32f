#include <map>

#include "support/saved_stacks/saved_stacks.hpp"
#include "symbols/module_cache.hpp"
#include "symbols/reported_modules.hpp"
#include "transport/stack_restorer.hpp"

namespace nfr::test {
namespace {

// The processes have gone, so their modules are found by path alone.
constexpr ProcessId kNoProcess = 0;

class Loader {
 public:
  explicit Loader(SavedStacks& saved) : saved_(saved) {}

  bool add(const SavedRecord& head, ByteReader in) {
    Agent& agent = agents_[head.agent];
    if (head.kind == RecordKind::kProcessStart) {
      in.native<ProcessStartRecord>();
      agent.executable = in.c_string();
      agent.directory = in.c_string();
    } else if (head.kind == RecordKind::kModule) {
      add_module(agent, in);
    } else if (head.kind == RecordKind::kModuleUnloaded) {
      const Address inside = in.native<ModuleUnloadedRecord>().dynamic_section;
      agent.modules.unload(inside, inside + 1);
      agent.map.reset();
    } else if (head.kind == RecordKind::kSample) {
      const CapturedStack capture = in.native<SampleRecord>().capture;
      const std::string& stack =
          saved_.stack_bytes.emplace_back(as_text(agent.stacks.restore(capture, in.rest())));
      saved_.stacks.push_back({{capture.top, capture.stack_address, as_bytes(stack)}, map_of(agent)});
    }
    return in.ok();
  }

 private:
  struct Agent {
    std::string executable;
    std::string directory;
    StackRestorer stacks;
    ReportedModules modules;
    // An index into SavedStacks::maps, until the modules change.
    std::optional<size_t> map;
  };

  size_t map_of(Agent& agent) {
    if (!agent.map) {
      agent.map = saved_.maps.size();
      saved_.maps.push_back(agent.modules.all());
    }
    return *agent.map;
  }

  void add_module(Agent& agent, ByteReader& in) {
    const auto record = in.native<ModuleRecord>();
    const ByteSpan head = in.bytes(ModuleRecord::kHeadSize);
    std::string path(in.c_string());
    if (path.empty()) path = agent.executable;
    if (!path.starts_with('/') && path.find('/') != std::string::npos) path = agent.directory + "/" + path;
    const auto module =
        modules_.find(std::make_shared<os::ProcessFiles>(kNoProcess),
                      {path, record.bias, record.dynamic_section, record.has_head != 0 ? head : ByteSpan()});
    if (module) agent.modules.load({module, record.bias}, record.is_permanent != 0);
    agent.map.reset();
  }

  SavedStacks& saved_;
  ModuleCache modules_;
  std::map<uint32_t, Agent> agents_;
};

}  // namespace

Result<SavedStacks> load(const std::string& path) {
  auto file = os::map_file(path);
  if (!file) return file.error();
  SavedStacks saved{std::move(*file)};
  ByteReader in(saved.file->bytes());
  if (as_text(in.bytes(kSavedStacksMagic.size())) != kSavedStacksMagic)
    return Error{"it is not a file of saved stacks"};
  for (Loader loader(saved); !in.at_end();) {
    const auto head = in.native<SavedRecord>();
    const ByteSpan record = in.bytes(head.size);
    if (!in.ok() || !loader.add(head, ByteReader(record))) return Error{"a record is cut short"};
  }
  if (saved.stacks.empty()) return Error{"it holds no stacks"};
  return saved;
}

}  // namespace nfr::test
