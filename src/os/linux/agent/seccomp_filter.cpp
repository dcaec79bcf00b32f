#include "linux/agent/seccomp_filter.hpp"

#include <linux/seccomp.h>

#include <cstddef>

namespace nfr::agent_port {
namespace {

// Runs classic BPF with the call's number and architecture known and all else unknown, taking both ways at
// a branch on the unknown.
class Evaluation {
 public:
  Evaluation(const sock_fprog& filter, uint32_t architecture, long system_call)
      : filter_(filter), architecture_(architecture), system_call_(static_cast<uint32_t>(system_call)) {}

  struct Value {
    bool known;
    uint32_t bits;
  };

  bool allows_from(uint32_t at, Value accumulator, int depth) {
    for (; at < filter_.len && depth < kDeepest && steps_left_-- > 0; at++) {
      const sock_filter& step = filter_.filter[at];
      if (BPF_CLASS(step.code) == BPF_RET) return step.code == (BPF_RET | BPF_K) && is_allowed(step.k);
      if (step.code == (BPF_JMP | BPF_JA)) {
        at += step.k;
      } else if (BPF_CLASS(step.code) != BPF_JMP) {
        accumulator = compute(step, accumulator);
      } else if (accumulator.known && BPF_SRC(step.code) == BPF_K) {
        at += holds(step, accumulator.bits) ? step.jt : step.jf;
      } else {
        if (!allows_from(at + 1 + step.jt, accumulator, depth + 1)) return false;
        at += step.jf;
      }
    }
    return false;
  }

 private:
  static constexpr int kDeepest = 24;

  static bool is_allowed(uint32_t verdict) {
    const uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
  }

  static bool holds(const sock_filter& step, uint32_t value) {
    switch (BPF_OP(step.code)) {
      case BPF_JEQ: return value == step.k;
      case BPF_JGT: return value > step.k;
      case BPF_JGE: return value >= step.k;
      default: return (value & step.k) != 0;
    }
  }

  Value compute(const sock_filter& step, Value accumulator) const {
    if (step.code == (BPF_LD | BPF_W | BPF_ABS)) {
      if (step.k == offsetof(seccomp_data, nr)) return {true, system_call_};
      if (step.k == offsetof(seccomp_data, arch)) return {true, architecture_};
    }
    if (step.code == (BPF_ALU | BPF_AND | BPF_K)) return {accumulator.known, accumulator.bits & step.k};
    return {false, 0};
  }

  const sock_fprog& filter_;
  uint32_t architecture_;
  uint32_t system_call_;
  int steps_left_ = 100000;
};

}  // namespace

bool filter_allows(const sock_fprog& filter, uint32_t architecture, long system_call) {
  return Evaluation(filter, architecture, system_call).allows_from(0, {true, 0}, 0);
}

}  // namespace nfr::agent_port
