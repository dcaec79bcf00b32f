// Records a slow read, write or sync. Its descriptor is looked at here, since it may be reused before the
// recorder comes.

#include "agent/hooks/hook_capture.hpp"

namespace nfr::agent {

void on_slow_call(const SlowCall& call) {
  if (!are_hooks_wanted()) return;
  // A pipe, a terminal or an event that keeps its reader waiting is idle, not slow.
  const DescriptorKind kind = agent_port::kind_of_descriptor(call.descriptor);
  if (kind == DescriptorKind::kOther) return;
  HookSetting setting = call.setting;
  if (kind == DescriptorKind::kSocket && setting == HookSetting::kFileRead)
    setting = HookSetting::kSocketRead;
  if (kind == DescriptorKind::kSocket && setting == HookSetting::kFileWrite)
    setting = HookSetting::kSocketWrite;
  if (const Nanos threshold = hook_setting(setting); threshold == 0 || call.end - call.start < threshold)
    return;
  capture_call<SlowCallRecord>(
      [&](SlowCallRecord& record) {
        record.setting = setting;
        record.descriptor = call.descriptor;
        record.start = call.start;
        record.end = call.end;
        record.result = call.result;
        record.port = agent_port::name_descriptor(call.descriptor, kind, record.name);
      },
      [] { hook_control().lost_calls++; });
}

}  // namespace nfr::agent
