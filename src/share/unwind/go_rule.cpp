#include "unwind/go_rule.hpp"

#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {
namespace {

constexpr int32_t kMaxFrameSize = 1 << 30;

// The signal handler fakes a call to these from the instruction that it interrupted.
bool is_injected(std::string_view name) {
  return name == "runtime.asyncPreempt" || name == "runtime.sigpanic" || name == "runtime.sigpanic0";
}

}  // namespace

Rule compile_go_rule(const GoTable& table, Address address) {
  const std::optional<GoTable::Function> function = table.find(address);
  if (!function) return {};
  // mcall never returns: the scheduler starts afresh on the thread's own stack.
  if (function->is_top_frame || function->name == "runtime.mcall") return {Rule::Kind::kRoot};
  const int32_t growth = table.stack_growth(*function, address).value_or(-1);
  // The table does not say where a return address that came in a register is kept.
  const bool is_known = growth >= 0 && growth <= kMaxFrameSize && kCpuAbi.pushed_by_call != 0;
  // A call from C to Go goes on below the goroutine's call to C, under a frame that it makes up there.
  const bool is_callback = function->name == "runtime.cgocallback";
  if (function->switches_stacks && !(is_callback && is_known))
    return {Rule::Kind::kOtherStack, false, is_known ? growth + kCpuAbi.pushed_by_call : 0};
  if (!is_known) return {};
  return {Rule::Kind::kFromStackPointer, is_callback || is_injected(function->name),
          growth + kCpuAbi.pushed_by_call, -kCpuAbi.pushed_by_call,
          growth > 0 ? kCpuAbi.saved_frame_pointer - kCpuAbi.caller_stack_pointer : 0};
}

}  // namespace nfr
