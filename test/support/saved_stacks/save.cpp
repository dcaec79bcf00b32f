#include <filesystem>
#include <map>

#include "runtime/agent/agent_listener.hpp"
#include "runtime/file.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/launcher.hpp"
#include "runtime/process/process.hpp"
#include "runtime/process/program_search.hpp"
#include "support/saved_stacks/saved_stacks.hpp"
#include "transport/ring_reader.hpp"

namespace nfr::test {
namespace {

constexpr Nanos kInterval = kMillisecond;
constexpr Nanos kPause = 5 * kMillisecond;

// Copies the records of every agent that calls into the file.
class Saver {
 public:
  Saver(File file, os::AgentListener& listener)
      : file_(std::move(file)), listener_(listener), written_(file_.write(kSavedStacksMagic)) {}

  void collect() {
    while (std::unique_ptr<os::AgentMemory> memory = listener_.accept()) {
      const ProcessId process = memory->process();
      // A second ring from one process means that it has run another program.
      if (auto earlier = agents_.extract(process)) drain(earlier.mapped(), RingReader::Writers::kGone);
      if (const Result<RingReader> ring = RingReader::open(memory->bytes()))
        agents_.emplace(process, Agent{agent_count_++, std::move(memory), *ring});
    }
    for (auto& [process, agent] : agents_) drain(agent, RingReader::Writers::kRunning);
  }

  Status finish() {
    for (auto& [process, agent] : agents_) agent.ring.close();
    return written_ ? file_.close() : written_;
  }

 private:
  struct Agent {
    uint32_t number;
    std::unique_ptr<os::AgentMemory> memory;
    RingReader ring;
  };

  void drain(Agent& agent, RingReader::Writers writers) {
    std::string records;
    agent.ring.drain(
        [&](RecordKind kind, ByteSpan bytes) {
          const SavedRecord head{agent.number, kind, bytes.size()};
          records.append(reinterpret_cast<const char*>(&head), sizeof head).append(as_text(bytes));
        },
        writers);
    if (written_ && !records.empty()) written_ = file_.write(records);
  }

  File file_;
  os::AgentListener& listener_;
  Status written_;
  std::map<ProcessId, Agent> agents_;
  uint32_t agent_count_ = 0;
};

Result<std::string> find_agent() {
  const Result<std::string> self = os::own_executable();
  if (!self) return self.error();
  return (std::filesystem::path(*self).parent_path().parent_path() / "lib" / "libnfr.so").string();
}

}  // namespace

Error save(const std::string& path, const std::vector<std::string>& command) {
  const Result<std::string> program_path = os::find_program(command[0]);
  if (!program_path) return {"cannot run " + command[0] + ": " + program_path.error().message};
  const Result<std::string> agent = find_agent();
  if (!agent) return agent.error();
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) std::filesystem::remove(path, ignored);
  Result<File> file = File::create_private(path);
  if (!file) return {"cannot write " + path + ": " + file.error().message};
  const auto listener = os::listen_for_agents(kInterval);
  if (!listener) return listener.error();
  const auto program = os::launch(*program_path, command, {*agent, (*listener)->address()});
  if (!program) return program.error();

  Saver saver(std::move(*file), **listener);
  std::optional<os::ProgramEnd> end;
  while (!end) {
    os::WaitSet waits;
    waits.add((*program)->handle());
    (*listener)->add_handles(waits);
    waits.wake_by(os::monotonic_time() + kPause);
    waits.wait();
    if (waits.is_ready((*program)->handle())) end = (*program)->attend();
    saver.collect();
  }
  (*program)->reap();
  if (const Status saved = saver.finish(); !saved)
    return {"cannot write " + path + ": " + saved.error().message};
  os::exit_like(*end);
}

}  // namespace nfr::test
