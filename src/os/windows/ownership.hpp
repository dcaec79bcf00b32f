#pragma once

// Making files and pipes that are this user's alone, and telling whose one is.

#include <memory>

#include "windows/system.hpp"

namespace nfr::os {

// The security of a new object: this user owns it, and nobody else has any right to it.
class OwnerOnly {
 public:
  enum class Admit { kNobodyElse, kAdministrators };
  explicit OwnerOnly(Admit admit = Admit::kNobodyElse);

  // If false, the object must not be made: it would get the default rights.
  explicit operator bool() const { return descriptor_ != nullptr; }
  SECURITY_ATTRIBUTES* attributes() { return &attributes_; }

 private:
  std::unique_ptr<void, LocalDeleter> descriptor_;
  SECURITY_ATTRIBUTES attributes_{sizeof attributes_, nullptr, FALSE};
};

// The handle needs READ_CONTROL.
bool is_owned_by_this_user(const Handle& object);

bool is_administrator();

}  // namespace nfr::os
