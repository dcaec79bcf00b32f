#include "runtime/host/shared_library.hpp"

#include <dlfcn.h>
#include <unistd.h>

namespace nfr::os {

Result<void*> find_library_function(const char* library, const char* function) {
  void* handle = dlopen(library, RTLD_NOW);
  void* address = handle != nullptr ? dlsym(handle, function) : nullptr;
  if (address == nullptr) return Error{dlerror()};
  return address;
}

void close_descriptor(int descriptor) { close(descriptor); }

}  // namespace nfr::os
