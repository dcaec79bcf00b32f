#include "runtime/host/crash_protection.hpp"

namespace nfr {

bool ThreadCrashProtection::call(void (*)(void*), void*) { return false; }

void ThreadCrashProtection::check_crash_protection() {}

}  // namespace nfr
