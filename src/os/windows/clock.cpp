#include "runtime/machine/clock.hpp"

#include "windows/system.hpp"

namespace nfr::os {

Nanos monotonic_time() {
  LARGE_INTEGER count, frequency;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&frequency);
  // In two parts, since the product would overflow within the hour.
  return count.QuadPart / frequency.QuadPart * kSecond +
         count.QuadPart % frequency.QuadPart * kSecond / frequency.QuadPart;
}

}  // namespace nfr::os
