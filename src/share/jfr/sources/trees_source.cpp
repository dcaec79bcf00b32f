#include "jfr/sources/trees_source.hpp"

#include <fmt/format.h>

#include "jfr/process/member_search.hpp"
#include "jfr/process/placement_finder.hpp"
#include "jfr/process/process_follower.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/access.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

class TreesSource final : public SampleSource, private ProcessListener {
 public:
  TreesSource(ScopeRequest request, std::unique_ptr<SampleSource> source)
      : search_(std::move(request), nullptr), source_(std::move(source)) {}
  TreesSource(const TreesSource&) = delete;
  ~TreesSource() override {
    if (table_ != nullptr) table_->remove_listener(*this);
  }

  SourceKind kind() const override { return source_->kind(); }

  void attach(Pipeline& pipeline) override {
    table_ = &pipeline.processes;
    table_->add_listener(*this);
    add_members(pipeline);
    source_->attach(pipeline);
  }

  void set_interval(Nanos interval, Pipeline& pipeline) override {
    source_->set_interval(interval, pipeline);
  }
  void prepare_for_fork(Pipeline& pipeline) override { source_->prepare_for_fork(pipeline); }
  void finish_chunk(Pipeline& pipeline) override { source_->finish_chunk(pipeline); }
  void release(ProcessId process, Pipeline& pipeline) override { source_->release(process, pipeline); }

  void add_waits(os::WaitSet& waits) const override {
    source_->add_waits(waits);
    waits.wake_by(search_.next_search());
  }

  void collect(Pipeline& pipeline, bool urgent) override {
    source_->collect(pipeline, urgent);
    const Nanos now = os::monotonic_time();
    if (now >= search_.next_search()) {
      for (RecordedProcess* process : add_members(pipeline)) {
        if (const Status added = source_->add_process(*process, pipeline);
            !added && !added.error().not_implemented)
          note_obstacle(*process, added.error());
      }
    }
    for (std::string& problem : std::exchange(problems_, {}))
      pipeline.losses.write_problem(now, std::move(problem));
  }

 private:
  // Returns those that can be sampled. The others count all the same, so their CPU time shows as unsampled.
  std::vector<RecordedProcess*> add_members(Pipeline& pipeline) {
    std::vector<RecordedProcess*> added;
    for (const ProcessId id : search_.find(pipeline.processes)) {
      Result<ProgramStart> program = describe_program(id);
      if (!program) continue;
      const bool is_top = !pipeline.processes.contains(program->parent);
      pipeline.scope.add_tree(id, std::move(*program), os::monotonic_time());
      RecordedProcess& process = *pipeline.processes.find(id);
      process.is_root = is_top;
      const os::Access access = kind() == SourceKind::kKernel    ? os::kernel_sampler_access(id)
                                : kind() == SourceKind::kSuspend ? os::suspension_access(id)
                                                                 : os::Access();
      access.is_usable() ? added.push_back(&process)
                         : note_obstacle(process, {.message = access.cause, .remedy = access.remedy});
    }
    return added;
  }

  void note_obstacle(RecordedProcess& process, const Error& error) {
    if (process.exit_watch && process.exit_watch->has_exited()) return;
    process.why_unsampled = error.message;
    problems_.push_back(fmt::format("process {} ({}) cannot be sampled: {}", process.id,
                                    printable(process.program.name), error.with_remedy()));
  }

  // One that is gone already was where its parent is.
  void on_program_start(RecordedProcess& process, Nanos) override {
    const RecordedProcess* parent = table_->find(process.program.parent);
    if (auto found = placements_.find(os::control_group_of(process.id), process.id)) {
      process.placement = std::move(found);
    } else if (process.placement == nullptr && parent != nullptr) {
      process.placement = parent->placement;
    }
  }

  MemberSearch search_;
  std::unique_ptr<SampleSource> source_;
  ProcessTable* table_ = nullptr;
  PlacementFinder placements_;
  // To be recorded.
  std::vector<std::string> problems_;
};

}  // namespace

std::unique_ptr<SampleSource> make_trees_source(ScopeRequest request, std::unique_ptr<SampleSource> source) {
  return std::make_unique<TreesSource>(std::move(request), std::move(source));
}

}  // namespace nfr::jfr
