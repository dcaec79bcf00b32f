#pragma once

#include <vector>

#include "unwind/call_checker.hpp"
#include "unwind/code_reader.hpp"
#include "unwind/guess.hpp"
#include "unwind/libunwind_cursor.hpp"
#include "unwind/rule.hpp"
#include "utilities/hash_map.hpp"

namespace nfr {

struct WalkedFrame {
  // Inside the instruction that was running: for a caller, inside its call.
  Address pc;
  // Null outside every module. Points into the map that was walked.
  const MappedModule* module;
  // 0 if it is not known.
  Address stack_pointer = 0;
};

struct Walk {
  // Leaf first.
  std::vector<WalkedFrame> frames;
  bool reached_root = false;
  // Some frame had no unwind data, or was found by a scan.
  bool guessed = false;
};

// Turns a copied stack into frames. The result depends on the arguments alone; the rest is cache.
class Walker {
 public:
  // Valid until the next call.
  const Walk& walk(const StackSample& sample, const ModuleMap& modules, size_t most_frames);
  // Frees the caches, and leaves a walk without frames. Nothing else may follow a walk that has thrown.
  const Walk& start_afresh();

 private:
  // The last frame from which unwind data alone leads to the present one.
  struct Anchor {
    WalkPosition position;
    size_t index;
  };

  // How well the frames that a trial has added explain the recovered one, worst first.
  enum class Fit { kStale, kLastResort, kPossible, kCertain };

  // How a word on the stack suits a frame as its return address.
  struct CallFit {
    CallChecker::Verdict verdict;
    // The code has been followed from the call's target to the frame.
    bool is_traced = false;
    // Where the caller is by that code, with its return address as its pc.
    std::optional<WalkPosition> caller;
  };

  bool walk_from(WalkPosition position);
  // For the last frame. It looks the rule up again, since handing it over slows the loop of walk_from.
  std::optional<WalkPosition> step_slowly(const WalkPosition& position, Anchor& anchor);
  // Whether the root is reached after all, once the last frame's rule has failed.
  bool recover_from_rule(const WalkPosition& position);
  // For a last frame without a rule. Gives its caller, or else ends the walk and sets `reached_root`.
  std::optional<WalkPosition> step_without_rule(const WalkPosition& position, bool is_in_call,
                                                bool& reached_root);
  bool try_link_register(const WalkPosition& position);
  std::optional<WalkPosition> step_across_signal(const Rule& rule, const WalkPosition& position);
  // Of the last frame, if that was interrupted: by the sample, or by a signal. Else null.
  const Frame* registers_at(const WalkPosition& position) const;

  // In caller_guess.cpp. The steps give the caller's pc inside its call.
  CallFit fit_of_call(Address word, const WalkPosition& callee);
  bool can_be_caller(const WalkPosition& caller, const WalkPosition& callee);
  std::optional<WalkPosition> step_by_code(const ReadRule& read, const WalkPosition& position);
  std::optional<WalkPosition> step_by_frame_pointer(const WalkPosition& position);
  std::optional<WalkPosition> step_by_traced_call(const WalkPosition& position);
  bool scan_for_caller(const WalkPosition& position, bool is_code_followed);
  bool recover_red_zone(const Rule& rule, const WalkPosition& position);
  bool try_caller(const WalkPosition& caller);
  bool is_generated(Address pc) const;

  // In go_switch.cpp.
  std::optional<WalkPosition> step_across_switch(const Rule& rule, const WalkPosition& position);
  // For when the stack beyond the switch has not been copied. True if it reaches the root.
  bool follow_chain_across_switch(const Rule& rule, const WalkPosition& position);

  // In frame_recovery.cpp.
  bool recover_frame(WalkPosition position);
  CallChecker::Verdict check_call(Address word, Address callee);
  bool try_frame(const WalkPosition& framed, const Rule& rule, bool may_be_frameless);
  Fit fit_of_trial(size_t known, CallChecker::Verdict first_call);

  std::optional<WalkPosition> step_by_libunwind(const Anchor& anchor);
  Rule rule_at(const MappedModule& mapped, Address pc);

  const StackSample* sample_ = nullptr;
  const ModuleMap* modules_ = nullptr;
  size_t most_frames_ = 0;
  int scans_left_ = 0;
  int trials_left_ = 0;
  int words_left_ = 0;
  Walk walk_;
  // From the last signal frame that has been passed.
  std::optional<Frame> signalled_;

  // By module id and address in the file.
  HashMap<std::pair<uint64_t, uint64_t>, Rule> rules_ = dense_map<decltype(rules_)>();
  LibunwindCursor libunwind_;
  // The frame at which libunwind_ stands, if it has been started since the last anchor.
  std::optional<size_t> libunwind_index_;
  CallChecker checker_;
  CodeReader reader_;
};

}  // namespace nfr
