#pragma once

#include "runtime/host/shared_library.hpp"

namespace nfr::jfr {

// The base of a struct whose members are the functions of a library that is loaded on demand.
class LoadedLibrary {
 public:
  explicit LoadedLibrary(const char* file) : file_(file) {}

  // No function may be called unless this is success.
  const Status& status() const { return status_; }

 protected:
  template <typename Function>
  Function* find(const char* name) {
    const Result<void*> found = status_ ? os::find_library_function(file_, name) : status_.error();
    if (!found) status_ = found.error();
    return reinterpret_cast<Function*>(found.value_or(nullptr));
  }

 private:
  const char* file_;
  Status status_;
};

}  // namespace nfr::jfr

// Declares such a member, with the name and the type that the library's header gives the function.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration.
#define NFR_LIBRARY_FUNCTION(name) decltype(&::name) name = find<decltype(::name)>(#name)
