#include "runtime/host/helper_thread.hpp"

#include "windows/system.hpp"

namespace nfr::os {

void prepare_helper_thread(const char* name) {
  // It must not lose its processor to the program while it holds one of the program's threads.
  SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
  if (const auto set_name =
          system_function<HRESULT WINAPI(HANDLE, const wchar_t*)>(L"kernelbase.dll", "SetThreadDescription"))
    set_name(GetCurrentThread(), to_wide(name).c_str());
}

}  // namespace nfr::os
