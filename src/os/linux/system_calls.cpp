#include "linux/system_calls.hpp"

#include <sys/syscall.h>

namespace nfr::os {

std::string system_call_name(long number) {
  static constexpr struct {
    long number;
    char name[32];
  } kCalls[] = {
#include <system_calls.inc>
  };
  for (const auto& call : kCalls) {
    if (call.number == number) return call.name;
  }
  return std::to_string(number);
}

}  // namespace nfr::os
