#pragma once

#include <set>

#include "analysis/live_heap.hpp"
#include "analysis/measure.hpp"
#include "jfr/consumer/recording.hpp"
#include "utilities/unnamed_code.hpp"
#include "utilities/unsampled_program.hpp"

namespace nfr::analysis {

// What a profile does not show. It is of the whole recording, whatever the filter.
struct Losses {
  // A sum of signed terms: nothing is missing unless it is positive.
  Nanos unsampled_cpu = 0;
  // As far as it can be traced.
  std::vector<UnsampledProgram> unsampled_programs;
  int64_t lost_samples = 0;
  // Of the program's own.
  int64_t lost_events = 0;
  // Of losses that do not say how many samples they held.
  int64_t lost_bytes = 0;
  std::set<std::string> reasons;
  // Of the samples that count.
  uint64_t truncated_stacks = 0;
  std::vector<UnnamedCode> unnamed;
  // For the measures of the heap.
  HeapProblems unseen_allocators;
  // Part of the file could not be read. Set for results that outlive the warning about it.
  bool is_damaged = false;

  bool has_dropped() const { return lost_samples > 0 || lost_events > 0 || lost_bytes > 0; }
};

// The samples of one chunk, added up by stack.
struct ChunkSamples {
  struct Stack {
    size_t start = 0;
    size_t size = 0;
    uint64_t count = 0;
  };

  struct Sample {
    // Since the epoch. A sample of CPU time stands for what came before it.
    Nanos time = 0;
    // 0 but for a wait.
    Nanos duration = 0;
    // Those of a stack's samples add up to its own.
    uint64_t count = 0;
    uint32_t stack = 0;
    uint32_t thread = 0;
  };

  // Leaf first. There is one at least, and a truncated stack ends in a placeholder.
  std::span<const FunctionId> frames_of(const Stack& stack) const {
    return std::span(frames).subspan(stack.start, stack.size);
  }

  std::vector<FunctionId> frames;
  std::vector<Stack> stacks;
  // Beside `frames`, from Detail::kFrames on.
  std::vector<FrameDetail> details;
  // Beside them too, with Detail::kAddresses: in the module's file, or 0. Stacks are then apart by these.
  std::vector<uint64_t> addresses;
  // From Detail::kSamples on, in the order of the file.
  std::vector<Sample> samples;
  std::vector<ThreadIdentity> threads;
  // Beside `samples`, with Detail::kAddresses: the blocks that each stands for, in nfr's heap profiles.
  std::vector<double> blocks;
  // What one count stands for; 0 if that is not known.
  Nanos interval = 0;
};

using SampleVisitor = std::function<void(const ChunkSamples&)>;

// How much a sink is told. Each includes the one before.
enum class Detail { kStacks, kFrames, kSamples, kAddresses };

// What stands beneath each stack. The last are in the order of kPlacementParts.
enum class Root { kNothing, kProcess, kThread, kCgroup, kContainer, kPod, kUnit };

struct ProfileRequest {
  Measure measure = Measure::kCpu;
  Filter filter;
  Detail detail = Detail::kStacks;
  Root root = Root::kNothing;
  // For Measure::kLive: how many earlier snapshots Profile::heap keeps.
  size_t heap_history = 0;

  // Fails for a filter that the measure's events cannot answer.
  Status check() const;
  ProfileRequest with(Detail other) const { return {measure, filter, other, root, heap_history}; }
};

// The totals of a recording's samples. Their stacks go to a sink, which keeps what its answer needs.
struct Profile {
  ProfileRequest request;
  FunctionTable functions;
  SourceTable sources;
  // In the measure's unit, like all counts.
  uint64_t samples = 0;
  // How many counts make one unit. Only collapsed stacks have fractions.
  uint64_t resolution = 1;
  // The independent observations that the counts rest on.
  uint64_t observations = 0;
  // Zero unless a sample stands for an interval of time, which a JVM's samples do not.
  Nanos sampled_time = 0;
  // What the filter left out.
  uint64_t filtered_samples = 0;
  Nanos filtered_time = 0;
  // The latest one.
  Nanos interval = 0;
  bool interval_varies = false;
  Losses losses;
  // Of the latest chunk that names it.
  std::string source;
  Coverage coverage;
  // The measure's events were turned on.
  bool was_enabled = false;
  // All of which the recording has events.
  std::set<Measure> available;
  // Of a chunk that nfr wrote.
  bool is_own = false;
  // For Measure::kLive, from the first chunk on.
  std::unique_ptr<LiveHeap> heap;
  // For Root::kProcess, by id and program: a process keeps its root when its title changes.
  std::map<std::pair<int64_t, std::string>, FunctionId> titled_roots;

  const MeasureInfo& measure() const { return info_of(request.measure); }
  // How many counts one independent observation weighs, on average.
  double grain() const;
  // As a consumer::ChunkVisitor. A chunk that fails adds nothing.
  Result<consumer::Merge> read(const consumer::Chunk& chunk, SampleVisitor sink);
  // Call it once, after the last chunk. Only then is the live heap known.
  void finish(const SampleVisitor& sink);
  // The rows of one snapshot of `heap`, each as a sample. The totals stay as they are.
  ChunkSamples samples_of(const LiveHeap::Process& process, const LiveHeap::Snapshot& snapshot);
};

}  // namespace nfr::analysis
