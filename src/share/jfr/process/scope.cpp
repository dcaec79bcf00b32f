#include "jfr/process/scope.hpp"

#include "runtime/host/background.hpp"
#include "utilities/log.hpp"

namespace nfr::jfr {
namespace {

// A child that takes longer to call has failed to.
constexpr Nanos kMaxForkTime = 300 * kMillisecond;

}  // namespace

void Scope::set_root(ProcessId id, ProgramStart program) {
  NFR_ASSERT(first_root_ == 0);
  first_root_ = id;
  make_root(processes_.add_process(id, std::move(program)));
}

void Scope::set_many(std::string title, std::shared_ptr<os::ProcessSet> whole) {
  NFR_ASSERT(first_root_ == 0);
  first_root_ = os::own_process_id();
  title_ = std::move(title);
  whole_ = std::move(whole);
  if (whole_ != nullptr) processes_.stop_watching_exits();
}

void Scope::add_tree(ProcessId id, ProgramStart program, Nanos time) {
  if (!processes_.contains(id)) processes_.start_program(id, std::move(program), time);
}

void Scope::promote_oldest() {
  NFR_ASSERT(!has_root_ && !processes_.all().empty());
  const auto order_of = [](const auto& entry) { return entry.second.order; };
  make_root(std::ranges::min_element(processes_.all(), {}, order_of)->second);
  log_debug("process {} is the root from now on", root_);
}

void Scope::make_root(RecordedProcess& process) {
  process.is_root = true;
  root_ = process.id;
  has_root_ = true;
  root_end_.reset();
}

void Scope::announce_exit(const RecordedProcess& process, std::optional<int> status) {
  expect_children_of(process);
  if (process.is_root) root_end_ = os::ProgramEnd{.exit_status = status, .called_exit = true};
}

void Scope::announce_child(RecordedProcess& process, Nanos time) {
  process.children_unheard++;
  process.last_fork = time;
}

void Scope::expect_children_of(const RecordedProcess& process) {
  if (process.children_unheard > 0)
    child_expected_until_ = std::max(child_expected_until_, process.last_fork + kMaxForkTime);
}

void Scope::on_program_start(RecordedProcess& process, Nanos) {
  RecordedProcess* parent = processes_.find(process.program.parent);
  if (parent != nullptr && process.program.forked) parent->children_unheard--;
}

void Scope::on_process_end(RecordedProcess& process, Nanos) {
  expect_children_of(process);
  if (!process.is_root) return;
  if (!root_end_) root_end_ = process.exit_watch ? process.exit_watch->how_it_ended() : os::ProgramEnd{};
  has_root_ = false;
}

}  // namespace nfr::jfr
