#include "jfr/sources/agent_chains.hpp"

namespace nfr::jfr {
namespace {

// These bound the memory that a program can make the recorder use.
constexpr size_t kMaxThreadsInCapture = 1024;
constexpr size_t kMaxLinksOfEvents = 1 << 19;

}  // namespace

bool AgentChains::add_frames(ByteReader in) {
  const auto record = in.native<ChainFramesRecord>();
  if (!in.ok() || record.count > in.remaining() / sizeof(interpreters::ChainFrame)) return false;
  if (frames_.size() >= kMaxThreadsInCapture) frames_.clear();
  std::vector<interpreters::ChainFrame>& frames = frames_[record.thread];
  // What is left of a chain that was given up.
  if (record.first != frames.size()) frames.clear();
  if (record.first != frames.size() || frames.size() + record.count > interpreters::kMaxChainFrames)
    return true;
  for (uint32_t index = 0; index < record.count; index++)
    frames.push_back(in.native<interpreters::ChainFrame>());
  return true;
}

bool AgentChains::handle(RecordKind kind, ByteSpan bytes, RecordedProcess& process, Pipeline& pipeline) {
  ByteReader in(bytes);
  if (kind == RecordKind::kChainFrames) return add_frames(in);
  if (kind == RecordKind::kCode) {
    const auto record = in.native<CodeRecord>();
    const interpreters::Interpreter& interpreter = pipeline.resolver.interpreters().of(process).loaded;
    return in.ok() && (!interpreter.is_readable() || decoder_.add_code(interpreter, record.head, in.rest()));
  }
  if (kind != RecordKind::kEventChain) return false;
  const auto record = in.native<EventChainRecord>();
  if (!in.ok()) return false;
  Chain chain = take(record.thread, record.chain, process, pipeline);
  links_of_events_ += chain.links.size() + 1;
  of_events_.emplace(std::pair(record.end_ticks, record.thread), std::move(chain));
  for (; links_of_events_ > kMaxLinksOfEvents; of_events_.erase(of_events_.begin()))
    links_of_events_ -= of_events_.begin()->second.links.size() + 1;
  return true;
}

Chain AgentChains::take(ThreadId thread, const interpreters::ChainSummary& summary, RecordedProcess& process,
                        Pipeline& pipeline) {
  if (summary.end == interpreters::ChainEnd::kNone) return {};
  Chain chain =
      decoder_.decode(pipeline.resolver.interpreters().of(process).loaded, summary, frames_[thread]);
  frames_.erase(thread);
  return chain;
}

std::optional<Chain> AgentChains::take_of_event(ThreadId thread, uint64_t end_ticks) {
  const auto found = of_events_.find({end_ticks, thread});
  if (found == of_events_.end()) return std::nullopt;
  links_of_events_ -= found->second.links.size() + 1;
  return std::move(of_events_.extract(found).mapped());
}

}  // namespace nfr::jfr
