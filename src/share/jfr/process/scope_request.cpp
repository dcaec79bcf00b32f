#include "jfr/process/scope_request.hpp"

#include "utilities/text.hpp"

namespace nfr::jfr {

std::string ScopeRequest::title() const {
  if (is_whole()) return is_machine ? "the machine" : "cgroup " + printable(control_group);
  std::string text = is_one_tree() ? "process" : "processes";
  for (const ProcessId& id : processes) text += (&id == processes.data() ? " " : ", ") + std::to_string(id);
  if (!names.empty()) text += processes.empty() ? " named" : " and those named";
  for (const std::string& name : names) text += (&name == names.data() ? " " : " or ") + printable(name);
  return text;
}

bool ScopeRequest::is_gone(const Scope& opened) const {
  return opened.whole() != nullptr ? !opened.whole()->exists() : names.empty() && opened.running_count() == 0;
}

Result<std::shared_ptr<os::ProcessSet>> ScopeRequest::open_whole() const {
  if (!is_whole()) return nullptr;
  Result<std::unique_ptr<os::ProcessSet>> set =
      is_machine ? os::open_machine() : os::open_control_group(control_group);
  if (!set) return set.error();
  return std::move(*set);
}

}  // namespace nfr::jfr
