#pragma once

#include "jfr/process/process_table.hpp"
#include "runtime/process/process_set.hpp"

namespace nfr::jfr {

// What a recording is about: a root, and perhaps further trees of processes. The root's end is what dumps and
// exit statuses go by, and if others outlive it, one of them can take its place.
class Scope final : public ProcessListener {
 public:
  explicit Scope(ProcessTable& processes) : processes_(processes) { processes.add_listener(*this); }
  Scope(const Scope&) = delete;

  // It counts even if no source ever reports it.
  void set_root(ProcessId id, ProgramStart program);
  // Sources follow its descendants as they do the root's.
  void add_tree(ProcessId id, ProgramStart program, Nanos time);

  // In place of a root, for many processes of equal rank. `whole` is null unless the system keeps them.
  void set_many(std::string title, std::shared_ptr<os::ProcessSet> whole);

  // Of a scope without a root, as in "the machine"; else empty.
  const std::string& title() const { return title_; }
  // If there is one, the table holds only those of its processes that have been sampled of late.
  const std::shared_ptr<os::ProcessSet>& whole() const { return whole_; }
  // What commands are sent to: the root, or else the recorder itself.
  ProcessId addressee() const { return root_ != 0 ? root_ : first_root_; }

  // Also after its end. 0 if there are many.
  ProcessId root() const { return root_; }
  ProcessId first_root() const { return first_root_; }
  bool has_root() const { return has_root_; }
  // Set once the root has ended or has said that it is about to.
  const std::optional<os::ProgramEnd>& root_end() const { return root_end_; }
  // Less a root that has announced its exit.
  size_t running_count() const { return processes_.all().size() - (root_end_ && has_root_ ? 1 : 0); }
  // Makes the oldest process the root, once that has ended. There must be one.
  void promote_oldest();

  // The process is in exit(), and may wait to be released.
  void announce_exit(const RecordedProcess& process, std::optional<int> status);
  // The process is about to fork.
  static void announce_child(RecordedProcess& process, Nanos time);
  // In the past unless a child of an ended or exiting process is still to be heard from.
  Nanos child_expected_until() const { return child_expected_until_; }

 private:
  void on_program_start(RecordedProcess& process, Nanos time) override;
  void on_process_end(RecordedProcess& process, Nanos time) override;
  void make_root(RecordedProcess& process);
  void expect_children_of(const RecordedProcess& process);

  ProcessTable& processes_;
  std::string title_;
  std::shared_ptr<os::ProcessSet> whole_;
  ProcessId root_ = 0;
  ProcessId first_root_ = 0;
  bool has_root_ = false;
  std::optional<os::ProgramEnd> root_end_;
  Nanos child_expected_until_ = 0;
};

}  // namespace nfr::jfr
